SET foreign_key_checks = 0;
CREATE DATABASE IF NOT EXISTS copy_c0df361_copy;
USE copy_c0df361_copy;
CREATE TABLE `addresses` (
  `id` int NOT NULL AUTO_INCREMENT,
  `customer` int DEFAULT NULL,
  PRIMARY KEY (`id`),
  KEY `customer` (`customer`),
  CONSTRAINT `addresses_ibfk_1` FOREIGN KEY (`customer`) REFERENCES `customers` (`id`) ON DELETE CASCADE
) ENGINE=InnoDB AUTO_INCREMENT=4 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;
INSERT INTO addresses VALUES ('1','1'),('2','2'),('3','3');
CREATE TABLE `customers` (
  `id` int NOT NULL,
  `name` varchar(20) DEFAULT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;
INSERT INTO customers VALUES ('1','Zoë'),('2',NULL),('3','O\'Hara');
CREATE TABLE `log` (
  `line` varchar(20) DEFAULT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;
INSERT INTO log VALUES ('twice'),('twice');
CREATE TABLE `orders` (
  `id` int NOT NULL,
  `total` decimal(8,2) DEFAULT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;
INSERT INTO orders VALUES ('1','0.25'),('2','0.50'),('3','0.75'),('4','1.00'),('5','-1.00'),('6','1.50'),('7','1.75'),('8','2.00'),('9','2.25'),('10','2.50'),('11','2.75'),('12','3.00'),('13','3.25'),('14','3.50'),('15','3.75'),('16','4.00'),('17','4.25'),('18','4.50'),('19','4.75'),('20','5.00'),('21','5.25'),('22','5.50'),('23','5.75'),('24','6.00'),('25','6.25'),('26','6.50'),('27','6.75'),('28','7.00'),('29','7.25'),('30','7.50'),('31','7.75'),('32','8.00'),('33','8.25'),('34','8.50'),('35','8.75'),('36','9.00'),('37','9.25'),('38','9.50'),('39','9.75'),('40','10.00'),('41','10.25'),('42','10.50'),('43','10.75'),('44','11.00'),('45','11.25'),('46','11.50'),('47','11.75'),('48','12.00'),('49','12.25'),('50','12.50'),('450','-1.00');
SET foreign_key_checks = 0;
CREATE DATABASE IF NOT EXISTS _lockstep;
USE _lockstep;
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
INSERT INTO checkpoint VALUES ('copy_c0df361_copy-sink','1','1','29','225c066381aa','da853b67-012a-11f2-97f1-02fc00000001','da853b67-012a-11f2-97f1-02fc00000001:1-10','2026-12-26 12:50:14.102',NULL,'ARMED',NULL,'{"topic":"copy_c0df361-stream","topicId":"08rPex2jQ5G5CHwyav6F7Q","offset":29,"sourceTime":1798289414102,"gate":{"stream":"225c066381aa","serverUuid":"da853b67-012a-11f2-97f1-02fc00000001","position":"da853b67-012a-11f2-97f1-02fc00000001:1-10","scope":{"databases":["copy_c0df361"],"include":[],"exclude":[]},"movedAt":24,"runs":[{"id":"c90624586b55","next":29,"position":"da853b67-012a-11f2-97f1-02fc00000001:1-10"}]},"scope":{"databases":["copy_c0df361"],"include":[],"exclude":[]},"selection":"[{\\"databases\\":[],\\"include\\":[],\\"exclude\\":[]},{\\"copy_c0df361\\":\\"copy_c0df361_copy\\"}]","checksums":true,"intent":null}','2205581023','2026-12-26 12:50:14.615');
CREATE TABLE `table_detail` (
  `table_schema` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `table_name` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `detail` mediumtext COLLATE utf8mb4_bin NOT NULL,
  PRIMARY KEY (`table_schema`,`table_name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO table_detail VALUES ('copy_c0df361_copy','addresses','{"source":{"database":"copy_c0df361","name":"addresses"},"definition":{"id":{"database":"copy_c0df361_copy","name":"addresses"},"create":"CREATE TABLE `addresses` (\\n  `id` int NOT NULL AUTO_INCREMENT,\\n  `customer` int DEFAULT NULL,\\n  PRIMARY KEY (`id`),\\n  KEY `customer` (`customer`),\\n  CONSTRAINT `addresses_ibfk_1` FOREIGN KEY (`customer`) REFERENCES `customers` (`id`) ON DELETE CASCADE\\n) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci","engine":"InnoDB","columns":[{"name":"id","type":"int","collation":null,"nullable":false,"generated":false,"autoIncrement":true,"autoUpdated":false},{"name":"customer","type":"int","collation":null,"nullable":true,"generated":false,"autoIncrement":false,"autoUpdated":false}],"key":[{"column":"id","prefix":0,"descending":false}],"otherUniqueKeys":false,"foreignKeys":[{"name":"addresses_ibfk_1","columns":["customer"],"parent":{"database":"copy_c0df361_copy","name":"customers"},"parentColumns":["id"],"onDelete":"CASCADE","onUpdate":"NONE"}]},"since":"da853b67-012a-11f2-97f1-02fc00000001:1-9","released":false,"confirmed":true,"unindexed":false,"estimatedRows":3,"progress":{"copies":2,"copied":true,"copiedTo":null,"rowsCopied":3,"passOpen":false,"passTo":null,"rowsVerified":0,"verified":false,"passSkipped":false,"lastVerified":0,"suspects":[],"flaw":null,"remark":null,"mismatches":0,"repairs":0,"generation":2}}'),('copy_c0df361_copy','customers','{"source":{"database":"copy_c0df361","name":"customers"},"definition":{"id":{"database":"copy_c0df361_copy","name":"customers"},"create":"CREATE TABLE `customers` (\\n  `id` int NOT NULL,\\n  `name` varchar(20) DEFAULT NULL,\\n  PRIMARY KEY (`id`)\\n) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci","engine":"InnoDB","columns":[{"name":"id","type":"int","collation":null,"nullable":false,"generated":false,"autoIncrement":false,"autoUpdated":false},{"name":"name","type":"varchar(20)","collation":"utf8mb4_0900_ai_ci","nullable":true,"generated":false,"autoIncrement":false,"autoUpdated":false}],"key":[{"column":"id","prefix":0,"descending":false}],"otherUniqueKeys":false,"foreignKeys":[]},"since":"da853b67-012a-11f2-97f1-02fc00000001:1-9","released":false,"confirmed":true,"unindexed":false,"estimatedRows":3,"progress":{"copies":1,"copied":true,"copiedTo":null,"rowsCopied":3,"passOpen":false,"passTo":null,"rowsVerified":0,"verified":false,"passSkipped":false,"lastVerified":0,"suspects":[],"flaw":null,"remark":null,"mismatches":0,"repairs":0,"generation":1}}'),('copy_c0df361_copy','log','{"source":{"database":"copy_c0df361","name":"log"},"definition":{"id":{"database":"copy_c0df361_copy","name":"log"},"create":"CREATE TABLE `log` (\\n  `line` varchar(20) DEFAULT NULL\\n) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci","engine":"InnoDB","columns":[{"name":"line","type":"varchar(20)","collation":"utf8mb4_0900_ai_ci","nullable":true,"generated":false,"autoIncrement":false,"autoUpdated":false}],"key":[],"otherUniqueKeys":false,"foreignKeys":[]},"since":"da853b67-012a-11f2-97f1-02fc00000001:1-9","released":false,"confirmed":true,"unindexed":false,"estimatedRows":2,"progress":{"copies":1,"copied":true,"copiedTo":null,"rowsCopied":2,"passOpen":false,"passTo":null,"rowsVerified":0,"verified":false,"passSkipped":false,"lastVerified":0,"suspects":[],"flaw":null,"remark":null,"mismatches":0,"repairs":0,"generation":1}}'),('copy_c0df361_copy','orders','{"source":{"database":"copy_c0df361","name":"orders"},"definition":{"id":{"database":"copy_c0df361_copy","name":"orders"},"create":"CREATE TABLE `orders` (\\n  `id` int NOT NULL,\\n  `total` decimal(8,2) DEFAULT NULL,\\n  PRIMARY KEY (`id`),\\n  KEY `total` (`total`)\\n) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci","engine":"InnoDB","columns":[{"name":"id","type":"int","collation":null,"nullable":false,"generated":false,"autoIncrement":false,"autoUpdated":false},{"name":"total","type":"decimal(8,2)","collation":null,"nullable":true,"generated":false,"autoIncrement":false,"autoUpdated":false}],"key":[{"column":"id","prefix":0,"descending":false}],"otherUniqueKeys":false,"foreignKeys":[]},"since":"da853b67-012a-11f2-97f1-02fc00000001:1-9","released":false,"confirmed":true,"unindexed":true,"estimatedRows":500,"progress":{"copies":1,"copied":false,"copiedTo":[50],"rowsCopied":50,"passOpen":false,"passTo":null,"rowsVerified":0,"verified":false,"passSkipped":false,"lastVerified":0,"suspects":[],"flaw":null,"remark":"It is being copied.","mismatches":0,"repairs":0,"generation":1}}');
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
INSERT INTO table_status VALUES ('copy_c0df361_copy-sink','copy_c0df361_copy','addresses','copied',NULL,'3','3','0',NULL,'0','0','copy_c0df361','addresses','1','2026-12-26 12:50:13.942'),('copy_c0df361_copy-sink','copy_c0df361_copy','customers','copied',NULL,'3','3','0',NULL,'0','0','copy_c0df361','customers','1','2026-12-26 12:50:13.908'),('copy_c0df361_copy-sink','copy_c0df361_copy','log','copied',NULL,'2','2','0',NULL,'0','0','copy_c0df361','log','1','2026-12-26 12:50:13.706'),('copy_c0df361_copy-sink','copy_c0df361_copy','orders','copying','It is being copied.','50','500','0',NULL,'0','0','copy_c0df361','orders','1','2026-12-26 12:50:14.623');
