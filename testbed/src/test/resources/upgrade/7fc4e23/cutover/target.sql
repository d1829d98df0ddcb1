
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

CREATE DATABASE /*!32312 IF NOT EXISTS*/ `cutover_7fc4e23_copy` /*!40100 DEFAULT CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci */ /*!80016 DEFAULT ENCRYPTION='N' */;

USE `cutover_7fc4e23_copy`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `audit` (
  `order_id` int NOT NULL,
  PRIMARY KEY (`order_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

INSERT INTO `audit` VALUES (1),(2),(3);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `orders` (
  `id` int NOT NULL AUTO_INCREMENT,
  `total` int DEFAULT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=4 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

INSERT INTO `orders` VALUES (1,10),(2,20),(3,30);
/*!50003 SET @saved_cs_client      = @@character_set_client */ ;
/*!50003 SET @saved_cs_results     = @@character_set_results */ ;
/*!50003 SET @saved_col_connection = @@collation_connection */ ;
/*!50003 SET character_set_client  = utf8mb4 */ ;
/*!50003 SET character_set_results = utf8mb4 */ ;
/*!50003 SET collation_connection  = utf8mb4_0900_ai_ci */ ;
/*!50003 SET @saved_sql_mode       = @@sql_mode */ ;
/*!50003 SET sql_mode              = 'ONLY_FULL_GROUP_BY,STRICT_TRANS_TABLES,NO_ZERO_IN_DATE,NO_ZERO_DATE,ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION' */ ;
DELIMITER ;;
/*!50003 CREATE*/ /*!50017 DEFINER=`root`@`localhost`*/ /*!50003 TRIGGER `audited` AFTER INSERT ON `orders` FOR EACH ROW INSERT INTO audit VALUES (NEW.id) */;;
DELIMITER ;
/*!50003 SET sql_mode              = @saved_sql_mode */ ;
/*!50003 SET character_set_client  = @saved_cs_client */ ;
/*!50003 SET character_set_results = @saved_cs_results */ ;
/*!50003 SET collation_connection  = @saved_col_connection */ ;
/*!50106 SET @save_time_zone= @@TIME_ZONE */ ;
DELIMITER ;;
/*!50003 SET @saved_cs_client      = @@character_set_client */ ;;
/*!50003 SET @saved_cs_results     = @@character_set_results */ ;;
/*!50003 SET @saved_col_connection = @@collation_connection */ ;;
/*!50003 SET character_set_client  = utf8mb4 */ ;;
/*!50003 SET character_set_results = utf8mb4 */ ;;
/*!50003 SET collation_connection  = utf8mb4_0900_ai_ci */ ;;
/*!50003 SET @saved_sql_mode       = @@sql_mode */ ;;
/*!50003 SET sql_mode              = 'ONLY_FULL_GROUP_BY,STRICT_TRANS_TABLES,NO_ZERO_IN_DATE,NO_ZERO_DATE,ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION' */ ;;
/*!50003 SET @saved_time_zone      = @@time_zone */ ;;
/*!50003 SET time_zone             = 'SYSTEM' */ ;;
/*!50106 CREATE*/ /*!50117 DEFINER=`root`@`localhost`*/ /*!50106 EVENT `yearly` ON SCHEDULE EVERY 1 YEAR STARTS '2037-01-01 00:00:00' ON COMPLETION NOT PRESERVE DISABLE DO DO 1 */ ;;
/*!50003 SET time_zone             = @saved_time_zone */ ;;
/*!50003 SET sql_mode              = @saved_sql_mode */ ;;
/*!50003 SET character_set_client  = @saved_cs_client */ ;;
/*!50003 SET character_set_results = @saved_cs_results */ ;;
/*!50003 SET collation_connection  = @saved_col_connection */ ;;
DELIMITER ;
/*!50106 SET TIME_ZONE= @save_time_zone */ ;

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

INSERT INTO `checkpoint` VALUES ('cutover_7fc4e23_copy-sink',2,2,13,'3332d8589571','85a576c2-0694-11f2-b194-02fc00000001','85a576c2-0694-11f2-b194-02fc00000001:1-8','2027-01-02 10:09:02.713',NULL,'RELEASED',NULL,'{\"topic\":\"cutover_7fc4e23-stream\",\"topicId\":\"oYaB4bJEQ9eGyoBM29NDeA\",\"offset\":13,\"sourceTime\":1798884542713,\"gate\":{\"stream\":\"3332d8589571\",\"serverUuid\":\"85a576c2-0694-11f2-b194-02fc00000001\",\"position\":\"85a576c2-0694-11f2-b194-02fc00000001:1-8\",\"scope\":{\"databases\":[\"cutover_7fc4e23\"],\"include\":[],\"exclude\":[]},\"movedAt\":12,\"runs\":[{\"id\":\"d585b7622f66\",\"next\":13,\"position\":\"85a576c2-0694-11f2-b194-02fc00000001:1-8\"}]},\"scope\":{\"databases\":[\"cutover_7fc4e23\"],\"include\":[],\"exclude\":[]},\"selection\":\"[{\\\"databases\\\":[],\\\"include\\\":[],\\\"exclude\\\":[]},{\\\"cutover_7fc4e23\\\":\\\"cutover_7fc4e23_copy\\\"}]\",\"checksums\":true,\"intent\":null}',790807107,'2027-01-02 10:09:02.871');
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `cutover` (
  `connector` varchar(255) COLLATE utf8mb4_bin NOT NULL,
  `step` varchar(16) COLLATE utf8mb4_bin NOT NULL,
  `detail` mediumtext COLLATE utf8mb4_bin NOT NULL,
  `updated_at` datetime(3) DEFAULT NULL,
  PRIMARY KEY (`connector`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

INSERT INTO `cutover` VALUES ('cutover_7fc4e23_copy-sink','RELEASED','{\"events\":[{\"database\":\"cutover_7fc4e23\",\"name\":\"yearly\"}],\"byCommand\":false,\"switches\":true,\"excluded\":[],\"reverse\":{\"sink\":\"cutover_7fc4e23_copy-sink-reverse\",\"topic\":\"cutover_7fc4e23-stream.reverse-1798884542399\",\"leftOut\":[]},\"position\":\"8653e6ad-0694-11f2-b922-02fc00000001:1-23\",\"drainedAt\":\"85a576c2-0694-11f2-b194-02fc00000001:1-8\",\"drainedMillis\":1798884542867}','2027-01-02 10:09:02.873');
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
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `table_detail` (
  `table_schema` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `table_name` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `detail` mediumtext COLLATE utf8mb4_bin NOT NULL,
  PRIMARY KEY (`table_schema`,`table_name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

INSERT INTO `table_detail` VALUES ('cutover_7fc4e23_copy','audit','{\"source\":{\"database\":\"cutover_7fc4e23\",\"name\":\"audit\"},\"definition\":{\"id\":{\"database\":\"cutover_7fc4e23_copy\",\"name\":\"audit\"},\"create\":\"CREATE TABLE `audit` (\\n  `order_id` int NOT NULL,\\n  PRIMARY KEY (`order_id`)\\n) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci\",\"engine\":\"InnoDB\",\"columns\":[{\"name\":\"order_id\",\"type\":\"int\",\"collation\":null,\"nullable\":false,\"generated\":false,\"autoIncrement\":false,\"autoUpdated\":false}],\"key\":[{\"column\":\"order_id\",\"prefix\":0,\"descending\":false}],\"otherUniqueKeys\":false,\"foreignKeys\":[]},\"since\":\"85a576c2-0694-11f2-b194-02fc00000001:1-7\",\"released\":false,\"confirmed\":true,\"unindexed\":false,\"estimatedRows\":3,\"progress\":{\"copies\":1,\"copied\":true,\"copiedTo\":null,\"rowsCopied\":3,\"passOpen\":false,\"passTo\":null,\"rowsVerified\":3,\"verified\":true,\"passSkipped\":false,\"lastVerified\":1798884539922,\"suspects\":[],\"flaw\":null,\"remark\":null,\"mismatches\":0,\"repairs\":0,\"generation\":1}}'),('cutover_7fc4e23_copy','orders','{\"source\":{\"database\":\"cutover_7fc4e23\",\"name\":\"orders\"},\"definition\":{\"id\":{\"database\":\"cutover_7fc4e23_copy\",\"name\":\"orders\"},\"create\":\"CREATE TABLE `orders` (\\n  `id` int NOT NULL AUTO_INCREMENT,\\n  `total` int DEFAULT NULL,\\n  PRIMARY KEY (`id`)\\n) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci\",\"engine\":\"InnoDB\",\"columns\":[{\"name\":\"id\",\"type\":\"int\",\"collation\":null,\"nullable\":false,\"generated\":false,\"autoIncrement\":true,\"autoUpdated\":false},{\"name\":\"total\",\"type\":\"int\",\"collation\":null,\"nullable\":true,\"generated\":false,\"autoIncrement\":false,\"autoUpdated\":false}],\"key\":[{\"column\":\"id\",\"prefix\":0,\"descending\":false}],\"otherUniqueKeys\":false,\"foreignKeys\":[]},\"since\":\"85a576c2-0694-11f2-b194-02fc00000001:1-7\",\"released\":false,\"confirmed\":true,\"unindexed\":false,\"estimatedRows\":3,\"progress\":{\"copies\":1,\"copied\":true,\"copiedTo\":null,\"rowsCopied\":3,\"passOpen\":false,\"passTo\":null,\"rowsVerified\":3,\"verified\":true,\"passSkipped\":false,\"lastVerified\":1798884539932,\"suspects\":[],\"flaw\":null,\"remark\":null,\"mismatches\":0,\"repairs\":0,\"generation\":1}}');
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

INSERT INTO `table_status` VALUES ('cutover_7fc4e23_copy-sink','cutover_7fc4e23_copy','audit','diverged','Its sink was released.',3,3,3,'2027-01-02 10:08:59.922',0,0,'cutover_7fc4e23','audit',0,'2027-01-02 10:09:02.872'),('cutover_7fc4e23_copy-sink','cutover_7fc4e23_copy','orders','diverged','Its sink was released.',3,3,3,'2027-01-02 10:08:59.932',0,0,'cutover_7fc4e23','orders',0,'2027-01-02 10:09:02.872');
/*!40103 SET TIME_ZONE=@OLD_TIME_ZONE */;

/*!40101 SET SQL_MODE=@OLD_SQL_MODE */;
/*!40014 SET FOREIGN_KEY_CHECKS=@OLD_FOREIGN_KEY_CHECKS */;
/*!40014 SET UNIQUE_CHECKS=@OLD_UNIQUE_CHECKS */;
/*!40101 SET CHARACTER_SET_CLIENT=@OLD_CHARACTER_SET_CLIENT */;
/*!40101 SET CHARACTER_SET_RESULTS=@OLD_CHARACTER_SET_RESULTS */;
/*!40101 SET COLLATION_CONNECTION=@OLD_COLLATION_CONNECTION */;
/*!40111 SET SQL_NOTES=@OLD_SQL_NOTES */;

