<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.shardkit</groupId>
    <artifactId>shardkit</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>shardkit-cli</artifactId>
  <description>The command line and its package</description>

  <dependencies>
    <dependency>
      <groupId>dev.shardkit</groupId>
      <artifactId>shardkit-core</artifactId>
    </dependency>
    <dependency>
      <groupId>info.picocli</groupId>
      <artifactId>picocli</artifactId>
      <version>4.7.7</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-nop</artifactId>
      <scope>runtime</scope>
    </dependency>
    <!-- Plugins are "provided", which keeps them out of lib/. package.xml gives each a folder. -->
    <dependency>
      <groupId>dev.shardkit</groupId>
      <artifactId>shardkit-s3</artifactId>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>dev.shardkit</groupId>
      <artifactId>shardkit-webhook</artifactId>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>dev.shardkit</groupId>
      <artifactId>shardkit-prometheus</artifactId>
      <scope>provided</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-assembly-plugin</artifactId>
        <executions>
          <execution>
            <phase>package</phase>
            <goals>
              <goal>single</goal>
            </goals>
            <configuration>
              <descriptors>
                <descriptor>src/assembly/package.xml</descriptor>
              </descriptors>
              <finalName>shardkit-${project.version}</finalName>
              <appendAssemblyId>false</appendAssemblyId>
              <attach>false</attach>
              <tarLongFileMode>posix</tarLongFileMode>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
