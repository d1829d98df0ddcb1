
/*!40101 SET @OLD_CHARACTER_SET_CLIENT=@@CHARACTER_SET_CLIENT */;
/*!40101 SET @OLD_CHARACTER_SET_RESULTS=@@CHARACTER_SET_RESULTS */;
/*!40101 SET @OLD_COLLATION_CONNECTION=@@COLLATION_CONNECTION */;
/*!50503 SET NAMES utf8mb4 */;
/*!40103 SET @OLD_TIME_ZONE=@@TIME_ZONE */;
/*!40103 SET TIME_ZONE='+00:00' */;
/*!40014 SET @OLD_UNIQUE_CHECKS=@@UNIQUE_CHECKS, UNIQUE_CHECKS=0 */;
/*!40014 SET @OLD_FOREIGN_KEY_CHECKS=@@FOREIGN_KEY_CHECKS, FOREIGN_KEY_CHECKS=0 */;
/*!40101 SET @OLD_SQL_MODE=@@SQL_MODE, SQL_MODE='NO_AUTO_VALUE_ON_ZERO' */;
/*!40111 SET @OLD_SQL_NOTES=@@SQL_NOTES, SQL_NOTES=0 */;

CREATE DATABASE /*!32312 IF NOT EXISTS*/ `followers_7fc4e23_copy` /*!40100 DEFAULT CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci */ /*!80016 DEFAULT ENCRYPTION='N' */;

USE `followers_7fc4e23_copy`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `addresses` (
  `id` int NOT NULL AUTO_INCREMENT,
  `customer` int DEFAULT NULL,
  PRIMARY KEY (`id`),
  KEY `customer` (`customer`),
  CONSTRAINT `addresses_ibfk_1` FOREIGN KEY (`customer`) REFERENCES `customers` (`id`) ON DELETE CASCADE
) ENGINE=InnoDB AUTO_INCREMENT=4 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

INSERT INTO `addresses` VALUES (1,1),(2,2),(3,3);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `customers` (
  `id` int NOT NULL,
  `name` varchar(20) DEFAULT NULL,
  `email` varchar(20) DEFAULT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

INSERT INTO `customers` VALUES (1,'Zoë','SECRET1'),(2,NULL,NULL),(3,'O\'Hara','SECRET3');
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `log` (
  `line` varchar(20) DEFAULT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

INSERT INTO `log` VALUES ('twice'),('twice');
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `orders` (
  `id` int NOT NULL,
  `tenant` int DEFAULT NULL,
  `total` int DEFAULT NULL,
  PRIMARY KEY (`id`),
  KEY `total` (`total`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

INSERT INTO `orders` VALUES (1,1,1),(2,0,2),(3,1,3),(4,0,4),(5,1,-1),(6,0,6),(7,1,7),(8,0,8),(9,1,9),(10,0,10),(11,1,11),(12,0,12),(13,1,13),(14,0,14),(15,1,15),(16,0,16),(17,1,17),(18,0,18),(19,1,19),(20,0,20),(21,1,21),(22,0,22),(23,1,23),(24,0,24),(25,1,25),(26,0,26),(27,1,27),(28,0,28),(29,1,29),(30,0,30),(31,1,31),(32,0,32),(33,1,33),(34,0,34),(35,1,35),(36,0,36),(37,1,37),(38,0,38),(39,1,39),(40,0,40),(450,0,-1);

CREATE DATABASE /*!32312 IF NOT EXISTS*/ `followers_7fc4e23_shaped` /*!40100 DEFAULT CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci */ /*!80016 DEFAULT ENCRYPTION='N' */;

USE `followers_7fc4e23_shaped`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `addresses` (
  `id` int NOT NULL AUTO_INCREMENT,
  `customer` int DEFAULT NULL,
  PRIMARY KEY (`id`),
  KEY `customer` (`customer`),
  CONSTRAINT `addresses_ibfk_1` FOREIGN KEY (`customer`) REFERENCES `customers` (`id`) ON DELETE CASCADE
) ENGINE=InnoDB AUTO_INCREMENT=4 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

INSERT INTO `addresses` VALUES (1,1),(2,2),(3,3);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `customers` (
  `id` int NOT NULL,
  `name` varchar(20) DEFAULT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

INSERT INTO `customers` VALUES (1,'Zoë'),(2,NULL),(3,'O\'Hara');
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `log` (
  `line` varchar(20) DEFAULT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

INSERT INTO `log` VALUES ('twice'),('twice');
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `orders` (
  `id` int NOT NULL,
  `tenant` int DEFAULT NULL,
  `total` int DEFAULT NULL,
  PRIMARY KEY (`id`),
  KEY `total` (`total`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

INSERT INTO `orders` VALUES (1,1,1),(3,1,3),(5,1,-1),(7,1,7),(9,1,9),(11,1,11),(13,1,13),(15,1,15),(17,1,17),(19,1,19),(21,1,21),(23,1,23),(25,1,25),(27,1,27),(29,1,29),(31,1,31),(33,1,33),(35,1,35),(37,1,37),(39,1,39),(41,1,41),(43,1,43),(45,1,45),(47,1,47),(49,1,49);

CREATE DATABASE /*!32312 IF NOT EXISTS*/ `followers_7fc4e23_adopted` /*!40100 DEFAULT CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci */ /*!80016 DEFAULT ENCRYPTION='N' */;

USE `followers_7fc4e23_adopted`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `addresses` (
  `id` int NOT NULL AUTO_INCREMENT,
  `customer` int DEFAULT NULL,
  PRIMARY KEY (`id`),
  KEY `customer` (`customer`),
  CONSTRAINT `addresses_ibfk_1` FOREIGN KEY (`customer`) REFERENCES `customers` (`id`) ON DELETE CASCADE
) ENGINE=InnoDB AUTO_INCREMENT=4 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

INSERT INTO `addresses` VALUES (1,1),(2,2),(3,3);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `customers` (
  `id` int NOT NULL,
  `name` varchar(20) DEFAULT NULL,
  `email` varchar(20) DEFAULT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

INSERT INTO `customers` VALUES (1,'Zoë','SECRET1'),(2,NULL,NULL),(3,'O\'Hara','SECRET3');
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `log` (
  `line` varchar(20) DEFAULT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

INSERT INTO `log` VALUES ('twice'),('twice');
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `orders` (
  `id` int NOT NULL,
  `tenant` int DEFAULT NULL,
  `total` int DEFAULT NULL,
  PRIMARY KEY (`id`),
  KEY `total` (`total`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

INSERT INTO `orders` VALUES (1,1,1),(2,0,2),(3,1,3),(4,0,4),(5,1,-1),(6,0,6),(7,1,7),(8,0,8),(9,1,9),(10,0,10),(11,1,11),(12,0,12),(13,1,13),(14,0,14),(15,1,15),(16,0,16),(17,1,17),(18,0,18),(19,1,19),(20,0,20),(21,1,21),(22,0,22),(23,1,23),(24,0,24),(25,1,25),(26,0,26),(27,1,27),(28,0,28),(29,1,29),(30,0,30),(31,1,31),(32,0,32),(33,1,33),(34,0,34),(35,1,35),(36,0,36),(37,1,37),(38,0,38),(39,1,39),(40,0,40),(41,1,41),(42,0,42),(43,1,43),(44,0,44),(45,1,45),(46,0,46),(47,1,47),(48,0,48),(49,1,49),(50,0,50),(51,1,51),(52,0,52),(53,1,53),(54,0,54),(55,1,55),(56,0,56),(57,1,57),(58,0,58),(59,1,59),(60,0,60),(61,1,61),(62,0,62),(63,1,63),(64,0,64),(65,1,65),(66,0,66),(67,1,67),(68,0,68),(69,1,69),(70,0,70),(71,1,71),(72,0,72),(73,1,73),(74,0,74),(75,1,75),(76,0,76),(77,1,77),(78,0,78),(79,1,79),(80,0,80),(81,1,81),(82,0,82),(83,1,83),(84,0,84),(85,1,85),(86,0,86),(87,1,87),(88,0,88),(89,1,89),(90,0,90),(91,1,91),(92,0,92),(93,1,93),(94,0,94),(95,1,95),(96,0,96),(97,1,97),(98,0,98),(99,1,99),(100,0,100),(101,1,101),(102,0,102),(103,1,103),(104,0,104),(105,1,105),(106,0,106),(107,1,107),(108,0,108),(109,1,109),(110,0,110),(111,1,111),(112,0,112),(113,1,113),(114,0,114),(115,1,115),(116,0,116),(117,1,117),(118,0,118),(119,1,119),(120,0,120),(121,1,121),(122,0,122),(123,1,123),(124,0,124),(125,1,125),(126,0,126),(127,1,127),(128,0,128),(129,1,129),(130,0,130),(131,1,131),(132,0,132),(133,1,133),(134,0,134),(135,1,135),(136,0,136),(137,1,137),(138,0,138),(139,1,139),(140,0,140),(141,1,141),(142,0,142),(143,1,143),(144,0,144),(145,1,145),(146,0,146),(147,1,147),(148,0,148),(149,1,149),(150,0,150),(151,1,151),(152,0,152),(153,1,153),(154,0,154),(155,1,155),(156,0,156),(157,1,157),(158,0,158),(159,1,159),(160,0,160),(161,1,161),(162,0,162),(163,1,163),(164,0,164),(165,1,165),(166,0,166),(167,1,167),(168,0,168),(169,1,169),(170,0,170),(171,1,171),(172,0,172),(173,1,173),(174,0,174),(175,1,175),(176,0,176),(177,1,177),(178,0,178),(179,1,179),(180,0,180),(181,1,181),(182,0,182),(183,1,183),(184,0,184),(185,1,185),(186,0,186),(187,1,187),(188,0,188),(189,1,189),(190,0,190),(191,1,191),(192,0,192),(193,1,193),(194,0,194),(195,1,195),(196,0,196),(197,1,197),(198,0,198),(199,1,199),(200,0,200),(201,1,201),(202,0,202),(203,1,203),(204,0,204),(205,1,205),(206,0,206),(207,1,207),(208,0,208),(209,1,209),(210,0,210),(211,1,211),(212,0,212),(213,1,213),(214,0,214),(215,1,215),(216,0,216),(217,1,217),(218,0,218),(219,1,219),(220,0,220),(221,1,221),(222,0,222),(223,1,223),(224,0,224),(225,1,225),(226,0,226),(227,1,227),(228,0,228),(229,1,229),(230,0,230),(231,1,231),(232,0,232),(233,1,233),(234,0,234),(235,1,235),(236,0,236),(237,1,237),(238,0,238),(239,1,239),(240,0,240),(241,1,241),(242,0,242),(243,1,243),(244,0,244),(245,1,245),(246,0,246),(247,1,247),(248,0,248),(249,1,249),(250,0,250),(251,1,251),(252,0,252),(253,1,253),(254,0,254),(255,1,255),(256,0,256),(257,1,257),(258,0,258),(259,1,259),(260,0,260),(261,1,261),(262,0,262),(263,1,263),(264,0,264),(265,1,265),(266,0,266),(267,1,267),(268,0,268),(269,1,269),(270,0,270),(271,1,271),(272,0,272),(273,1,273),(274,0,274),(275,1,275),(276,0,276),(277,1,277),(278,0,278),(279,1,279),(280,0,280),(281,1,281),(282,0,282),(283,1,283),(284,0,284),(285,1,285),(286,0,286),(287,1,287),(288,0,288),(289,1,289),(290,0,290),(291,1,291),(292,0,292),(293,1,293),(294,0,294),(295,1,295),(296,0,296),(297,1,297),(298,0,298),(299,1,299),(300,0,300),(301,1,301),(302,0,302),(303,1,303),(304,0,304),(305,1,305),(306,0,306),(307,1,307),(308,0,308),(309,1,309),(310,0,310),(311,1,311),(312,0,312),(313,1,313),(314,0,314),(315,1,315),(316,0,316),(317,1,317),(318,0,318),(319,1,319),(320,0,320),(321,1,321),(322,0,322),(323,1,323),(324,0,324),(325,1,325),(326,0,326),(327,1,327),(328,0,328),(329,1,329),(330,0,330),(331,1,331),(332,0,332),(333,1,333),(334,0,334),(335,1,335),(336,0,336),(337,1,337),(338,0,338),(339,1,339),(340,0,340),(341,1,341),(342,0,342),(343,1,343),(344,0,344),(345,1,345),(346,0,346),(347,1,347),(348,0,348),(349,1,349),(350,0,350),(351,1,351),(352,0,352),(353,1,353),(354,0,354),(355,1,355),(356,0,356),(357,1,357),(358,0,358),(359,1,359),(360,0,360),(361,1,361),(362,0,362),(363,1,363),(364,0,364),(365,1,365),(366,0,366),(367,1,367),(368,0,368),(369,1,369),(370,0,370),(371,1,371),(372,0,372),(373,1,373),(374,0,374),(375,1,375),(376,0,376),(377,1,377),(378,0,378),(379,1,379),(380,0,380),(381,1,381),(382,0,382),(383,1,383),(384,0,384),(385,1,385),(386,0,386),(387,1,387),(388,0,388),(389,1,389),(390,0,390),(391,1,391),(392,0,392),(393,1,393),(394,0,394),(395,1,395),(396,0,396),(397,1,397),(398,0,398),(399,1,399),(400,0,400),(401,1,401),(402,0,402),(403,1,403),(404,0,404),(405,1,405),(406,0,406),(407,1,407),(408,0,408),(409,1,409),(410,0,410),(411,1,411),(412,0,412),(413,1,413),(414,0,414),(415,1,415),(416,0,416),(417,1,417),(418,0,418),(419,1,419),(420,0,420),(421,1,421),(422,0,422),(423,1,423),(424,0,424),(425,1,425),(426,0,426),(427,1,427),(428,0,428),(429,1,429),(430,0,430),(431,1,431),(432,0,432),(433,1,433),(434,0,434),(435,1,435),(436,0,436),(437,1,437),(438,0,438),(439,1,439),(440,0,440),(441,1,441),(442,0,442),(443,1,443),(444,0,444),(445,1,445),(446,0,446),(447,1,447),(448,0,448),(449,1,449),(450,0,-1),(451,1,451),(452,0,452),(453,1,453),(454,0,454),(455,1,455),(456,0,456),(457,1,457),(458,0,458),(459,1,459),(460,0,460),(461,1,461),(462,0,462),(463,1,463),(464,0,464),(465,1,465),(466,0,466),(467,1,467),(468,0,468),(469,1,469),(470,0,470),(471,1,471),(472,0,472),(473,1,473),(474,0,474),(475,1,475),(476,0,476),(477,1,477),(478,0,478),(479,1,479),(480,0,0),(481,1,481),(482,0,482),(483,1,483),(484,0,484),(485,1,485),(486,0,486),(487,1,487),(488,0,488),(489,1,489),(490,0,490),(491,1,491),(492,0,492),(493,1,493),(494,0,494),(495,1,495),(496,0,496),(497,1,497),(498,0,498),(499,1,499),(500,0,500),(8000,0,0);

CREATE DATABASE /*!32312 IF NOT EXISTS*/ `_lockstep` /*!40100 DEFAULT CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci */ /*!80016 DEFAULT ENCRYPTION='N' */;

USE `_lockstep`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `checkpoint` (
  `connector` varchar(255) COLLATE utf8mb4_bin NOT NULL,
  `format` int NOT NULL,
  `epoch` bigint NOT NULL DEFAULT '0',
  `kafka_offset` bigint NOT NULL,
  `stream_id` varchar(64) COLLATE utf8mb4_bin DEFAULT NULL,
  `server_uuid` varchar(64) COLLATE utf8mb4_bin DEFAULT NULL,
  `position` mediumtext COLLATE utf8mb4_bin,
  `source_time` datetime(3) DEFAULT NULL,
  `note` text COLLATE utf8mb4_bin,
  `force_state` varchar(16) COLLATE utf8mb4_bin NOT NULL,
  `skip_to` bigint DEFAULT NULL,
  `detail` mediumtext COLLATE utf8mb4_bin NOT NULL,
  `seal` bigint NOT NULL,
  `updated_at` datetime(3) DEFAULT NULL,
  PRIMARY KEY (`connector`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

INSERT INTO `checkpoint` VALUES ('followers_7fc4e23_adopted-sink',2,1,40,'9b31af15d7fa','ac1dcec1-0694-11f2-8363-02fc00000001','ac1dcec1-0694-11f2-8363-02fc00000001:1-10','2027-01-02 10:10:07.368',NULL,'ARMED',NULL,'{\"topic\":\"followers_7fc4e23-stream\",\"topicId\":\"gBylJqTKS2aGSpQqfC4K2A\",\"offset\":40,\"sourceTime\":1798884607368,\"gate\":{\"stream\":\"9b31af15d7fa\",\"serverUuid\":\"ac1dcec1-0694-11f2-8363-02fc00000001\",\"position\":\"ac1dcec1-0694-11f2-8363-02fc00000001:1-10\",\"scope\":{\"databases\":[\"followers_7fc4e23\"],\"include\":[],\"exclude\":[]},\"movedAt\":35,\"runs\":[{\"id\":\"1286d00f4c49\",\"next\":40,\"position\":\"ac1dcec1-0694-11f2-8363-02fc00000001:1-10\"}]},\"scope\":{\"databases\":[\"followers_7fc4e23\"],\"include\":[],\"exclude\":[]},\"selection\":\"[{\\\"databases\\\":[],\\\"include\\\":[],\\\"exclude\\\":[]},{\\\"followers_7fc4e23\\\":\\\"followers_7fc4e23_adopted\\\"}]\",\"checksums\":true,\"intent\":null}',2832815114,'2027-01-02 10:10:07.880'),('followers_7fc4e23_copy-sink',2,1,37,'9b31af15d7fa','ac1dcec1-0694-11f2-8363-02fc00000001','ac1dcec1-0694-11f2-8363-02fc00000001:1-10','2027-01-02 10:10:07.368',NULL,'ARMED',NULL,'{\"topic\":\"followers_7fc4e23-stream\",\"topicId\":\"gBylJqTKS2aGSpQqfC4K2A\",\"offset\":37,\"sourceTime\":1798884607368,\"gate\":{\"stream\":\"9b31af15d7fa\",\"serverUuid\":\"ac1dcec1-0694-11f2-8363-02fc00000001\",\"position\":\"ac1dcec1-0694-11f2-8363-02fc00000001:1-10\",\"scope\":{\"databases\":[\"followers_7fc4e23\"],\"include\":[],\"exclude\":[]},\"movedAt\":35,\"runs\":[{\"id\":\"1286d00f4c49\",\"next\":37,\"position\":\"ac1dcec1-0694-11f2-8363-02fc00000001:1-10\"}]},\"scope\":{\"databases\":[\"followers_7fc4e23\"],\"include\":[],\"exclude\":[]},\"selection\":\"[{\\\"databases\\\":[],\\\"include\\\":[],\\\"exclude\\\":[]},{\\\"followers_7fc4e23\\\":\\\"followers_7fc4e23_copy\\\"}]\",\"checksums\":true,\"intent\":null}',3117437360,'2027-01-02 10:10:07.540'),('followers_7fc4e23_shaped-sink',2,1,40,'9b31af15d7fa','ac1dcec1-0694-11f2-8363-02fc00000001','ac1dcec1-0694-11f2-8363-02fc00000001:1-10','2027-01-02 10:10:07.368',NULL,'ARMED',NULL,'{\"topic\":\"followers_7fc4e23-stream\",\"topicId\":\"gBylJqTKS2aGSpQqfC4K2A\",\"offset\":40,\"sourceTime\":1798884607368,\"gate\":{\"stream\":\"9b31af15d7fa\",\"serverUuid\":\"ac1dcec1-0694-11f2-8363-02fc00000001\",\"position\":\"ac1dcec1-0694-11f2-8363-02fc00000001:1-10\",\"scope\":{\"databases\":[\"followers_7fc4e23\"],\"include\":[],\"exclude\":[]},\"movedAt\":35,\"runs\":[{\"id\":\"1286d00f4c49\",\"next\":40,\"position\":\"ac1dcec1-0694-11f2-8363-02fc00000001:1-10\"}]},\"scope\":{\"databases\":[\"followers_7fc4e23\"],\"include\":[],\"exclude\":[]},\"selection\":\"[{\\\"databases\\\":[],\\\"include\\\":[],\\\"exclude\\\":[]},{\\\"followers_7fc4e23\\\":\\\"followers_7fc4e23_shaped\\\"}]\",\"checksums\":true,\"intent\":null,\"shape\":\"c7175aa4a382f547\"}',684911437,'2027-01-02 10:10:07.788');
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `displaced_rows` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  `connector` varchar(255) COLLATE utf8mb4_bin NOT NULL,
  `table_schema` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `table_name` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `action` varchar(16) COLLATE utf8mb4_bin NOT NULL,
  `displaced_at` datetime(3) NOT NULL,
  `row_data` json DEFAULT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=3 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

INSERT INTO `displaced_rows` VALUES (1,'followers_7fc4e23_adopted-sink','followers_7fc4e23_adopted','orders','deleted','2027-01-02 10:10:05.079','{\"id\": -1, \"total\": 0, \"tenant\": 0}'),(2,'followers_7fc4e23_adopted-sink','followers_7fc4e23_adopted','orders','overwritten','2027-01-02 10:10:05.080','{\"id\": 3, \"total\": 0, \"tenant\": 1}');
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `table_detail` (
  `table_schema` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `table_name` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `detail` mediumtext COLLATE utf8mb4_bin NOT NULL,
  PRIMARY KEY (`table_schema`,`table_name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

INSERT INTO `table_detail` VALUES ('followers_7fc4e23_adopted','addresses','{\"source\":{\"database\":\"followers_7fc4e23\",\"name\":\"addresses\"},\"definition\":{\"id\":{\"database\":\"followers_7fc4e23_adopted\",\"name\":\"addresses\"},\"create\":\"CREATE TABLE `addresses` (\\n  `id` int NOT NULL AUTO_INCREMENT,\\n  `customer` int DEFAULT NULL,\\n  PRIMARY KEY (`id`),\\n  KEY `customer` (`customer`),\\n  CONSTRAINT `addresses_ibfk_1` FOREIGN KEY (`customer`) REFERENCES `customers` (`id`) ON DELETE CASCADE\\n) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci\",\"engine\":\"InnoDB\",\"columns\":[{\"name\":\"id\",\"type\":\"int\",\"collation\":null,\"nullable\":false,\"generated\":false,\"autoIncrement\":true,\"autoUpdated\":false},{\"name\":\"customer\",\"type\":\"int\",\"collation\":null,\"nullable\":true,\"generated\":false,\"autoIncrement\":false,\"autoUpdated\":false}],\"key\":[{\"column\":\"id\",\"prefix\":0,\"descending\":false}],\"otherUniqueKeys\":false,\"foreignKeys\":[{\"name\":\"addresses_ibfk_1\",\"columns\":[\"customer\"],\"parent\":{\"database\":\"followers_7fc4e23_adopted\",\"name\":\"customers\"},\"parentColumns\":[\"id\"],\"onDelete\":\"CASCADE\",\"onUpdate\":\"NONE\"}]},\"since\":\"ac1dcec1-0694-11f2-8363-02fc00000001:1-9\",\"released\":false,\"confirmed\":true,\"unindexed\":false,\"estimatedRows\":3,\"progress\":{\"copies\":2,\"copied\":true,\"copiedTo\":null,\"rowsCopied\":0,\"passOpen\":false,\"passTo\":null,\"rowsVerified\":3,\"verified\":true,\"passSkipped\":false,\"lastVerified\":1798884604587,\"suspects\":[],\"flaw\":null,\"remark\":null,\"mismatches\":0,\"repairs\":0,\"generation\":2}}'),('followers_7fc4e23_adopted','customers','{\"source\":{\"database\":\"followers_7fc4e23\",\"name\":\"customers\"},\"definition\":{\"id\":{\"database\":\"followers_7fc4e23_adopted\",\"name\":\"customers\"},\"create\":\"CREATE TABLE `customers` (\\n  `id` int NOT NULL,\\n  `name` varchar(20) DEFAULT NULL,\\n  `email` varchar(20) DEFAULT NULL,\\n  PRIMARY KEY (`id`)\\n) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci\",\"engine\":\"InnoDB\",\"columns\":[{\"name\":\"id\",\"type\":\"int\",\"collation\":null,\"nullable\":false,\"generated\":false,\"autoIncrement\":false,\"autoUpdated\":false},{\"name\":\"name\",\"type\":\"varchar(20)\",\"collation\":\"utf8mb4_0900_ai_ci\",\"nullable\":true,\"generated\":false,\"autoIncrement\":false,\"autoUpdated\":false},{\"name\":\"email\",\"type\":\"varchar(20)\",\"collation\":\"utf8mb4_0900_ai_ci\",\"nullable\":true,\"generated\":false,\"autoIncrement\":false,\"autoUpdated\":false}],\"key\":[{\"column\":\"id\",\"prefix\":0,\"descending\":false}],\"otherUniqueKeys\":false,\"foreignKeys\":[]},\"since\":\"ac1dcec1-0694-11f2-8363-02fc00000001:1-9\",\"released\":false,\"confirmed\":true,\"unindexed\":false,\"estimatedRows\":3,\"progress\":{\"copies\":2,\"copied\":true,\"copiedTo\":null,\"rowsCopied\":0,\"passOpen\":false,\"passTo\":null,\"rowsVerified\":3,\"verified\":true,\"passSkipped\":false,\"lastVerified\":1798884604666,\"suspects\":[],\"flaw\":null,\"remark\":null,\"mismatches\":0,\"repairs\":0,\"generation\":2}}'),('followers_7fc4e23_adopted','log','{\"source\":{\"database\":\"followers_7fc4e23\",\"name\":\"log\"},\"definition\":{\"id\":{\"database\":\"followers_7fc4e23_adopted\",\"name\":\"log\"},\"create\":\"CREATE TABLE `log` (\\n  `line` varchar(20) DEFAULT NULL\\n) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci\",\"engine\":\"InnoDB\",\"columns\":[{\"name\":\"line\",\"type\":\"varchar(20)\",\"collation\":\"utf8mb4_0900_ai_ci\",\"nullable\":true,\"generated\":false,\"autoIncrement\":false,\"autoUpdated\":false}],\"key\":[],\"otherUniqueKeys\":false,\"foreignKeys\":[]},\"since\":\"ac1dcec1-0694-11f2-8363-02fc00000001:1-9\",\"released\":false,\"confirmed\":true,\"unindexed\":false,\"estimatedRows\":2,\"progress\":{\"copies\":2,\"copied\":true,\"copiedTo\":null,\"rowsCopied\":0,\"passOpen\":false,\"passTo\":null,\"rowsVerified\":2,\"verified\":true,\"passSkipped\":false,\"lastVerified\":1798884604822,\"suspects\":[],\"flaw\":null,\"remark\":null,\"mismatches\":0,\"repairs\":0,\"generation\":2}}'),('followers_7fc4e23_adopted','orders','{\"source\":{\"database\":\"followers_7fc4e23\",\"name\":\"orders\"},\"definition\":{\"id\":{\"database\":\"followers_7fc4e23_adopted\",\"name\":\"orders\"},\"create\":\"CREATE TABLE `orders` (\\n  `id` int NOT NULL,\\n  `tenant` int DEFAULT NULL,\\n  `total` int DEFAULT NULL,\\n  PRIMARY KEY (`id`),\\n  KEY `total` (`total`)\\n) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci\",\"engine\":\"InnoDB\",\"columns\":[{\"name\":\"id\",\"type\":\"int\",\"collation\":null,\"nullable\":false,\"generated\":false,\"autoIncrement\":false,\"autoUpdated\":false},{\"name\":\"tenant\",\"type\":\"int\",\"collation\":null,\"nullable\":true,\"generated\":false,\"autoIncrement\":false,\"autoUpdated\":false},{\"name\":\"total\",\"type\":\"int\",\"collation\":null,\"nullable\":true,\"generated\":false,\"autoIncrement\":false,\"autoUpdated\":false}],\"key\":[{\"column\":\"id\",\"prefix\":0,\"descending\":false}],\"otherUniqueKeys\":false,\"foreignKeys\":[]},\"since\":\"ac1dcec1-0694-11f2-8363-02fc00000001:1-9\",\"released\":false,\"confirmed\":true,\"unindexed\":false,\"estimatedRows\":500,\"progress\":{\"copies\":2,\"copied\":true,\"copiedTo\":null,\"rowsCopied\":10,\"passOpen\":false,\"passTo\":null,\"rowsVerified\":0,\"verified\":false,\"passSkipped\":false,\"lastVerified\":0,\"suspects\":[],\"flaw\":null,\"remark\":\"It is being reconciled with the source.\",\"mismatches\":0,\"repairs\":0,\"generation\":2,\"reconciliation\":{\"checkedTo\":[60],\"checked\":false,\"needsPass\":false,\"allDiffered\":false}}}'),('followers_7fc4e23_copy','addresses','{\"source\":{\"database\":\"followers_7fc4e23\",\"name\":\"addresses\"},\"definition\":{\"id\":{\"database\":\"followers_7fc4e23_copy\",\"name\":\"addresses\"},\"create\":\"CREATE TABLE `addresses` (\\n  `id` int NOT NULL AUTO_INCREMENT,\\n  `customer` int DEFAULT NULL,\\n  PRIMARY KEY (`id`),\\n  KEY `customer` (`customer`),\\n  CONSTRAINT `addresses_ibfk_1` FOREIGN KEY (`customer`) REFERENCES `customers` (`id`) ON DELETE CASCADE\\n) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci\",\"engine\":\"InnoDB\",\"columns\":[{\"name\":\"id\",\"type\":\"int\",\"collation\":null,\"nullable\":false,\"generated\":false,\"autoIncrement\":true,\"autoUpdated\":false},{\"name\":\"customer\",\"type\":\"int\",\"collation\":null,\"nullable\":true,\"generated\":false,\"autoIncrement\":false,\"autoUpdated\":false}],\"key\":[{\"column\":\"id\",\"prefix\":0,\"descending\":false}],\"otherUniqueKeys\":false,\"foreignKeys\":[{\"name\":\"addresses_ibfk_1\",\"columns\":[\"customer\"],\"parent\":{\"database\":\"followers_7fc4e23_copy\",\"name\":\"customers\"},\"parentColumns\":[\"id\"],\"onDelete\":\"CASCADE\",\"onUpdate\":\"NONE\"}]},\"since\":\"ac1dcec1-0694-11f2-8363-02fc00000001:1-9\",\"released\":false,\"confirmed\":true,\"unindexed\":false,\"estimatedRows\":3,\"progress\":{\"copies\":1,\"copied\":true,\"copiedTo\":null,\"rowsCopied\":3,\"passOpen\":false,\"passTo\":null,\"rowsVerified\":0,\"verified\":false,\"passSkipped\":false,\"lastVerified\":0,\"suspects\":[],\"flaw\":null,\"remark\":null,\"mismatches\":0,\"repairs\":0,\"generation\":1}}'),('followers_7fc4e23_copy','customers','{\"source\":{\"database\":\"followers_7fc4e23\",\"name\":\"customers\"},\"definition\":{\"id\":{\"database\":\"followers_7fc4e23_copy\",\"name\":\"customers\"},\"create\":\"CREATE TABLE `customers` (\\n  `id` int NOT NULL,\\n  `name` varchar(20) DEFAULT NULL,\\n  `email` varchar(20) DEFAULT NULL,\\n  PRIMARY KEY (`id`)\\n) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci\",\"engine\":\"InnoDB\",\"columns\":[{\"name\":\"id\",\"type\":\"int\",\"collation\":null,\"nullable\":false,\"generated\":false,\"autoIncrement\":false,\"autoUpdated\":false},{\"name\":\"name\",\"type\":\"varchar(20)\",\"collation\":\"utf8mb4_0900_ai_ci\",\"nullable\":true,\"generated\":false,\"autoIncrement\":false,\"autoUpdated\":false},{\"name\":\"email\",\"type\":\"varchar(20)\",\"collation\":\"utf8mb4_0900_ai_ci\",\"nullable\":true,\"generated\":false,\"autoIncrement\":false,\"autoUpdated\":false}],\"key\":[{\"column\":\"id\",\"prefix\":0,\"descending\":false}],\"otherUniqueKeys\":false,\"foreignKeys\":[]},\"since\":\"ac1dcec1-0694-11f2-8363-02fc00000001:1-9\",\"released\":false,\"confirmed\":true,\"unindexed\":false,\"estimatedRows\":3,\"progress\":{\"copies\":1,\"copied\":true,\"copiedTo\":null,\"rowsCopied\":3,\"passOpen\":false,\"passTo\":null,\"rowsVerified\":0,\"verified\":false,\"passSkipped\":false,\"lastVerified\":0,\"suspects\":[],\"flaw\":null,\"remark\":null,\"mismatches\":0,\"repairs\":0,\"generation\":1}}'),('followers_7fc4e23_copy','log','{\"source\":{\"database\":\"followers_7fc4e23\",\"name\":\"log\"},\"definition\":{\"id\":{\"database\":\"followers_7fc4e23_copy\",\"name\":\"log\"},\"create\":\"CREATE TABLE `log` (\\n  `line` varchar(20) DEFAULT NULL\\n) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci\",\"engine\":\"InnoDB\",\"columns\":[{\"name\":\"line\",\"type\":\"varchar(20)\",\"collation\":\"utf8mb4_0900_ai_ci\",\"nullable\":true,\"generated\":false,\"autoIncrement\":false,\"autoUpdated\":false}],\"key\":[],\"otherUniqueKeys\":false,\"foreignKeys\":[]},\"since\":\"ac1dcec1-0694-11f2-8363-02fc00000001:1-9\",\"released\":false,\"confirmed\":true,\"unindexed\":false,\"estimatedRows\":2,\"progress\":{\"copies\":1,\"copied\":true,\"copiedTo\":null,\"rowsCopied\":2,\"passOpen\":false,\"passTo\":null,\"rowsVerified\":0,\"verified\":false,\"passSkipped\":false,\"lastVerified\":0,\"suspects\":[],\"flaw\":null,\"remark\":null,\"mismatches\":0,\"repairs\":0,\"generation\":1}}'),('followers_7fc4e23_copy','orders','{\"source\":{\"database\":\"followers_7fc4e23\",\"name\":\"orders\"},\"definition\":{\"id\":{\"database\":\"followers_7fc4e23_copy\",\"name\":\"orders\"},\"create\":\"CREATE TABLE `orders` (\\n  `id` int NOT NULL,\\n  `tenant` int DEFAULT NULL,\\n  `total` int DEFAULT NULL,\\n  PRIMARY KEY (`id`),\\n  KEY `total` (`total`)\\n) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci\",\"engine\":\"InnoDB\",\"columns\":[{\"name\":\"id\",\"type\":\"int\",\"collation\":null,\"nullable\":false,\"generated\":false,\"autoIncrement\":false,\"autoUpdated\":false},{\"name\":\"tenant\",\"type\":\"int\",\"collation\":null,\"nullable\":true,\"generated\":false,\"autoIncrement\":false,\"autoUpdated\":false},{\"name\":\"total\",\"type\":\"int\",\"collation\":null,\"nullable\":true,\"generated\":false,\"autoIncrement\":false,\"autoUpdated\":false}],\"key\":[{\"column\":\"id\",\"prefix\":0,\"descending\":false}],\"otherUniqueKeys\":false,\"foreignKeys\":[]},\"since\":\"ac1dcec1-0694-11f2-8363-02fc00000001:1-9\",\"released\":false,\"confirmed\":true,\"unindexed\":false,\"estimatedRows\":500,\"progress\":{\"copies\":1,\"copied\":false,\"copiedTo\":[40],\"rowsCopied\":40,\"passOpen\":false,\"passTo\":null,\"rowsVerified\":0,\"verified\":false,\"passSkipped\":false,\"lastVerified\":0,\"suspects\":[],\"flaw\":null,\"remark\":\"It is being copied.\",\"mismatches\":0,\"repairs\":0,\"generation\":1}}'),('followers_7fc4e23_shaped','addresses','{\"source\":{\"database\":\"followers_7fc4e23\",\"name\":\"addresses\"},\"definition\":{\"id\":{\"database\":\"followers_7fc4e23_shaped\",\"name\":\"addresses\"},\"create\":\"CREATE TABLE `addresses` (\\n  `id` int NOT NULL AUTO_INCREMENT,\\n  `customer` int DEFAULT NULL,\\n  PRIMARY KEY (`id`),\\n  KEY `customer` (`customer`),\\n  CONSTRAINT `addresses_ibfk_1` FOREIGN KEY (`customer`) REFERENCES `customers` (`id`) ON DELETE CASCADE\\n) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci\",\"engine\":\"InnoDB\",\"columns\":[{\"name\":\"id\",\"type\":\"int\",\"collation\":null,\"nullable\":false,\"generated\":false,\"autoIncrement\":true,\"autoUpdated\":false},{\"name\":\"customer\",\"type\":\"int\",\"collation\":null,\"nullable\":true,\"generated\":false,\"autoIncrement\":false,\"autoUpdated\":false}],\"key\":[{\"column\":\"id\",\"prefix\":0,\"descending\":false}],\"otherUniqueKeys\":false,\"foreignKeys\":[{\"name\":\"addresses_ibfk_1\",\"columns\":[\"customer\"],\"parent\":{\"database\":\"followers_7fc4e23_shaped\",\"name\":\"customers\"},\"parentColumns\":[\"id\"],\"onDelete\":\"CASCADE\",\"onUpdate\":\"NONE\"}]},\"since\":\"ac1dcec1-0694-11f2-8363-02fc00000001:1-9\",\"released\":false,\"confirmed\":true,\"unindexed\":false,\"estimatedRows\":3,\"progress\":{\"copies\":1,\"copied\":true,\"copiedTo\":null,\"rowsCopied\":3,\"passOpen\":false,\"passTo\":null,\"rowsVerified\":0,\"verified\":false,\"passSkipped\":false,\"lastVerified\":0,\"suspects\":[],\"flaw\":null,\"remark\":null,\"mismatches\":0,\"repairs\":0,\"generation\":1}}'),('followers_7fc4e23_shaped','customers','{\"source\":{\"database\":\"followers_7fc4e23\",\"name\":\"customers\"},\"definition\":{\"id\":{\"database\":\"followers_7fc4e23_shaped\",\"name\":\"customers\"},\"create\":\"CREATE TABLE `customers` (\\n  `id` int NOT NULL,\\n  `name` varchar(20) DEFAULT NULL,\\n  PRIMARY KEY (`id`)\\n) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci\",\"engine\":\"InnoDB\",\"columns\":[{\"name\":\"id\",\"type\":\"int\",\"collation\":null,\"nullable\":false,\"generated\":false,\"autoIncrement\":false,\"autoUpdated\":false},{\"name\":\"name\",\"type\":\"varchar(20)\",\"collation\":\"utf8mb4_0900_ai_ci\",\"nullable\":true,\"generated\":false,\"autoIncrement\":false,\"autoUpdated\":false}],\"key\":[{\"column\":\"id\",\"prefix\":0,\"descending\":false}],\"otherUniqueKeys\":false,\"foreignKeys\":[]},\"since\":\"ac1dcec1-0694-11f2-8363-02fc00000001:1-9\",\"released\":false,\"confirmed\":true,\"unindexed\":false,\"estimatedRows\":3,\"progress\":{\"copies\":1,\"copied\":true,\"copiedTo\":null,\"rowsCopied\":3,\"passOpen\":false,\"passTo\":null,\"rowsVerified\":0,\"verified\":false,\"passSkipped\":false,\"lastVerified\":0,\"suspects\":[],\"flaw\":null,\"remark\":null,\"mismatches\":0,\"repairs\":0,\"generation\":1},\"mapping\":{\"shape\":{\"excluded\":[\"email\"],\"filter\":null},\"stream\":{\"names\":[\"id\",\"name\",\"email\"],\"types\":[\"int\",\"varchar(20) collate utf8mb4_0900_ai_ci\",\"varchar(20) collate utf8mb4_0900_ai_ci\"],\"key\":[0]},\"caveat\":null}}'),('followers_7fc4e23_shaped','log','{\"source\":{\"database\":\"followers_7fc4e23\",\"name\":\"log\"},\"definition\":{\"id\":{\"database\":\"followers_7fc4e23_shaped\",\"name\":\"log\"},\"create\":\"CREATE TABLE `log` (\\n  `line` varchar(20) DEFAULT NULL\\n) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci\",\"engine\":\"InnoDB\",\"columns\":[{\"name\":\"line\",\"type\":\"varchar(20)\",\"collation\":\"utf8mb4_0900_ai_ci\",\"nullable\":true,\"generated\":false,\"autoIncrement\":false,\"autoUpdated\":false}],\"key\":[],\"otherUniqueKeys\":false,\"foreignKeys\":[]},\"since\":\"ac1dcec1-0694-11f2-8363-02fc00000001:1-9\",\"released\":false,\"confirmed\":true,\"unindexed\":false,\"estimatedRows\":2,\"progress\":{\"copies\":1,\"copied\":true,\"copiedTo\":null,\"rowsCopied\":2,\"passOpen\":false,\"passTo\":null,\"rowsVerified\":0,\"verified\":false,\"passSkipped\":false,\"lastVerified\":0,\"suspects\":[],\"flaw\":null,\"remark\":null,\"mismatches\":0,\"repairs\":0,\"generation\":1}}'),('followers_7fc4e23_shaped','orders','{\"source\":{\"database\":\"followers_7fc4e23\",\"name\":\"orders\"},\"definition\":{\"id\":{\"database\":\"followers_7fc4e23_shaped\",\"name\":\"orders\"},\"create\":\"CREATE TABLE `orders` (\\n  `id` int NOT NULL,\\n  `tenant` int DEFAULT NULL,\\n  `total` int DEFAULT NULL,\\n  PRIMARY KEY (`id`),\\n  KEY `total` (`total`)\\n) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci\",\"engine\":\"InnoDB\",\"columns\":[{\"name\":\"id\",\"type\":\"int\",\"collation\":null,\"nullable\":false,\"generated\":false,\"autoIncrement\":false,\"autoUpdated\":false},{\"name\":\"tenant\",\"type\":\"int\",\"collation\":null,\"nullable\":true,\"generated\":false,\"autoIncrement\":false,\"autoUpdated\":false},{\"name\":\"total\",\"type\":\"int\",\"collation\":null,\"nullable\":true,\"generated\":false,\"autoIncrement\":false,\"autoUpdated\":false}],\"key\":[{\"column\":\"id\",\"prefix\":0,\"descending\":false}],\"otherUniqueKeys\":false,\"foreignKeys\":[]},\"since\":\"ac1dcec1-0694-11f2-8363-02fc00000001:1-9\",\"released\":false,\"confirmed\":true,\"unindexed\":false,\"estimatedRows\":500,\"progress\":{\"copies\":1,\"copied\":false,\"copiedTo\":[50],\"rowsCopied\":25,\"passOpen\":false,\"passTo\":null,\"rowsVerified\":0,\"verified\":false,\"passSkipped\":false,\"lastVerified\":0,\"suspects\":[],\"flaw\":null,\"remark\":\"It is being copied.\",\"mismatches\":0,\"repairs\":0,\"generation\":1},\"mapping\":{\"shape\":{\"excluded\":[],\"filter\":{\"operator\":\"IN\",\"column\":\"tenant\",\"values\":[{\"kind\":\"NUMBER\",\"text\":\"1\"}],\"parts\":[]}},\"stream\":null,\"caveat\":null}}');
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `table_status` (
  `connector` varchar(255) COLLATE utf8mb4_bin NOT NULL,
  `table_schema` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `table_name` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `state` varchar(16) COLLATE utf8mb4_bin NOT NULL DEFAULT 'copying',
  `reason` text COLLATE utf8mb4_bin,
  `rows_copied` bigint NOT NULL DEFAULT '0',
  `rows_estimated` bigint NOT NULL DEFAULT '0',
  `rows_verified` bigint NOT NULL DEFAULT '0',
  `last_verified_at` datetime(3) DEFAULT NULL,
  `mismatches` bigint NOT NULL DEFAULT '0',
  `repairs` bigint NOT NULL DEFAULT '0',
  `source_schema` varchar(64) COLLATE utf8mb4_bin DEFAULT NULL,
  `source_table` varchar(64) COLLATE utf8mb4_bin DEFAULT NULL,
  `replicated` tinyint(1) NOT NULL DEFAULT '1',
  `updated_at` datetime(3) DEFAULT NULL,
  PRIMARY KEY (`table_schema`,`table_name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

INSERT INTO `table_status` VALUES ('followers_7fc4e23_adopted-sink','followers_7fc4e23_adopted','addresses','verified',NULL,0,3,3,'2027-01-02 10:10:04.587',0,0,'followers_7fc4e23','addresses',1,'2027-01-02 10:10:04.770'),('followers_7fc4e23_adopted-sink','followers_7fc4e23_adopted','customers','verified',NULL,0,3,3,'2027-01-02 10:10:04.666',0,0,'followers_7fc4e23','customers',1,'2027-01-02 10:10:04.771'),('followers_7fc4e23_adopted-sink','followers_7fc4e23_adopted','log','verified',NULL,0,2,2,'2027-01-02 10:10:04.822',0,0,'followers_7fc4e23','log',1,'2027-01-02 10:10:04.910'),('followers_7fc4e23_adopted-sink','followers_7fc4e23_adopted','orders','copying','It is being reconciled with the source.',10,500,0,NULL,0,0,'followers_7fc4e23','orders',1,'2027-01-02 10:10:07.551'),('followers_7fc4e23_copy-sink','followers_7fc4e23_copy','addresses','copied',NULL,3,3,0,NULL,0,0,'followers_7fc4e23','addresses',1,'2027-01-02 10:10:05.923'),('followers_7fc4e23_copy-sink','followers_7fc4e23_copy','customers','copied',NULL,3,3,0,NULL,0,0,'followers_7fc4e23','customers',1,'2027-01-02 10:10:05.909'),('followers_7fc4e23_copy-sink','followers_7fc4e23_copy','log','copied',NULL,2,2,0,NULL,0,0,'followers_7fc4e23','log',1,'2027-01-02 10:10:06.048'),('followers_7fc4e23_copy-sink','followers_7fc4e23_copy','orders','copying','It is being copied.',40,500,0,NULL,0,0,'followers_7fc4e23','orders',1,'2027-01-02 10:10:07.283'),('followers_7fc4e23_shaped-sink','followers_7fc4e23_shaped','addresses','copied',NULL,3,3,0,NULL,0,0,'followers_7fc4e23','addresses',1,'2027-01-02 10:10:05.961'),('followers_7fc4e23_shaped-sink','followers_7fc4e23_shaped','customers','copied',NULL,3,3,0,NULL,0,0,'followers_7fc4e23','customers',1,'2027-01-02 10:10:05.954'),('followers_7fc4e23_shaped-sink','followers_7fc4e23_shaped','log','copied',NULL,2,2,0,NULL,0,0,'followers_7fc4e23','log',1,'2027-01-02 10:10:06.043'),('followers_7fc4e23_shaped-sink','followers_7fc4e23_shaped','orders','copying','It is being copied.',25,500,0,NULL,0,0,'followers_7fc4e23','orders',1,'2027-01-02 10:10:07.789');
/*!40103 SET TIME_ZONE=@OLD_TIME_ZONE */;

/*!40101 SET SQL_MODE=@OLD_SQL_MODE */;
/*!40014 SET FOREIGN_KEY_CHECKS=@OLD_FOREIGN_KEY_CHECKS */;
/*!40014 SET UNIQUE_CHECKS=@OLD_UNIQUE_CHECKS */;
/*!40101 SET CHARACTER_SET_CLIENT=@OLD_CHARACTER_SET_CLIENT */;
/*!40101 SET CHARACTER_SET_RESULTS=@OLD_CHARACTER_SET_RESULTS */;
/*!40101 SET COLLATION_CONNECTION=@OLD_COLLATION_CONNECTION */;
/*!40111 SET SQL_NOTES=@OLD_SQL_NOTES */;

