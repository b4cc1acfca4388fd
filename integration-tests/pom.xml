<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.shardkit</groupId>
    <artifactId>shardkit</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>shardkit-integration-tests</artifactId>
  <description>Tests on real clusters, and the benchmark</description>

  <dependencies>
    <dependency>
      <groupId>dev.shardkit</groupId>
      <artifactId>shardkit-core</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.shardkit</groupId>
      <artifactId>shardkit-cli</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.mongodb</groupId>
      <artifactId>mongodb-driver-sync</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.testcontainers</groupId>
      <artifactId>testcontainers</artifactId>
      <version>2.0.5</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <version>1.5.1</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
