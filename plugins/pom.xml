<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.shardkit</groupId>
    <artifactId>shardkit</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>shardkit-plugins</artifactId>
  <packaging>pom</packaging>
  <description>Parent of the plugins: a module each, found at run time by ServiceLoader</description>

  <modules>
    <module>s3</module>
    <module>webhook</module>
    <module>prometheus</module>
  </modules>

  <dependencies>
    <dependency>
      <groupId>dev.shardkit</groupId>
      <artifactId>shardkit-core</artifactId>
      <scope>provided</scope>
    </dependency>
  </dependencies>
</project>
