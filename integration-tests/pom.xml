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

  <properties>
    <!-- Every test runs on this server version, and those tagged main-path also on the second. -->
    <mongodb.version>7.0.34</mongodb.version>
    <mongodb.second.version>8.0.23</mongodb.second.version>
    <!-- auto, sandbox or docker: what runs the shared clusters. -->
    <mongodb.launcher>auto</mongodb.launcher>
    <excluded.tags>long</excluded.tags>
    <second.version.tags>main-path</second.version.tags>
    <!-- A test spends about half of its time waiting for servers, so two JVMs fill two cores. -->
    <test.jvms>2</test.jvms>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.shardkit</groupId>
      <artifactId>shardkit-core</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.shardkit</groupId>
      <artifactId>shardkit-cli</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.shardkit</groupId>
      <artifactId>shardkit-s3</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.shardkit</groupId>
      <artifactId>shardkit-webhook</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.shardkit</groupId>
      <artifactId>shardkit-prometheus</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.mongodb</groupId>
      <artifactId>mongodb-driver-sync</artifactId>
    </dependency>
    <dependency>
      <groupId>commons-io</groupId>
      <artifactId>commons-io</artifactId>
      <version>2.20.0</version>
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

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-failsafe-plugin</artifactId>
        <configuration>
          <!-- The test classes of a JVM share its clusters, one class at a time. -->
          <forkCount>${test.jvms}</forkCount>
          <reuseForks>true</reuseForks>
          <!-- The servers need the cores more than the optimising compiler does. -->
          <argLine>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC</argLine>
          <excludedGroups>${excluded.tags}</excludedGroups>
          <!-- No test, and no process that one starts, may find a real AWS account. -->
          <environmentVariables>
            <AWS_EC2_METADATA_DISABLED>true</AWS_EC2_METADATA_DISABLED>
            <AWS_ENDPOINT_URL>http://127.0.0.1:1</AWS_ENDPOINT_URL>
            <AWS_CONFIG_FILE>/dev/null</AWS_CONFIG_FILE>
            <AWS_SHARED_CREDENTIALS_FILE>/dev/null</AWS_SHARED_CREDENTIALS_FILE>
            <!-- The keys of S3Server. -->
            <AWS_ACCESS_KEY_ID>shardkit-test</AWS_ACCESS_KEY_ID>
            <AWS_SECRET_ACCESS_KEY>not-a-real-secret</AWS_SECRET_ACCESS_KEY>
          </environmentVariables>
          <excludedEnvironmentVariables>AWS_PROFILE,AWS_SESSION_TOKEN,AWS_ENDPOINT_URL_S3,AWS_REGION,AWS_DEFAULT_REGION,AWS_CA_BUNDLE</excludedEnvironmentVariables>
          <systemPropertyVariables>
            <mongodb.version>${mongodb.version}</mongodb.version>
            <mongodb.second.version>${mongodb.second.version}</mongodb.second.version>
            <mongodb.launcher>${mongodb.launcher}</mongodb.launcher>
            <shardkit.root>${maven.multiModuleProjectDirectory}</shardkit.root>
          </systemPropertyVariables>
        </configuration>
        <executions>
          <execution>
            <id>all</id>
            <goals>
              <goal>integration-test</goal>
              <goal>verify</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- Adds the slow and the repeated runs. -->
    <profile>
      <id>long</id>
      <properties>
        <excluded.tags>none</excluded.tags>
        <second.version.tags>main-path,side-path</second.version.tags>
      </properties>
    </profile>
    <!-- Off with -Dit.test, which runs the named tests once, on mongodb.version. -->
    <profile>
      <id>second-version</id>
      <activation>
        <property>
          <name>!it.test</name>
        </property>
      </activation>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-failsafe-plugin</artifactId>
            <executions>
              <execution>
                <id>main-path</id>
                <goals>
                  <goal>integration-test</goal>
                  <goal>verify</goal>
                </goals>
                <configuration>
                  <groups>${second.version.tags}</groups>
                  <reportsDirectory>${project.build.directory}/failsafe-reports/main-path</reportsDirectory>
                  <summaryFile>${project.build.directory}/failsafe-reports/main-path/failsafe-summary.xml</summaryFile>
                  <!-- Else -Dmongodb.version would replace the second version too. -->
                  <promoteUserPropertiesToSystemProperties>false</promoteUserPropertiesToSystemProperties>
                  <systemPropertyVariables>
                    <mongodb.version>${mongodb.second.version}</mongodb.version>
                  </systemPropertyVariables>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
    <!-- For bin/benchmark: copies of the libraries, which a build that starts meanwhile cannot change. -->
    <profile>
      <id>benchmark</id>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-dependency-plugin</artifactId>
            <version>3.9.0</version>
            <executions>
              <execution>
                <phase>package</phase>
                <goals>
                  <goal>copy-dependencies</goal>
                </goals>
                <configuration>
                  <includeScope>runtime</includeScope>
                  <outputDirectory>${project.build.directory}/benchmark</outputDirectory>
                </configuration>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-jar-plugin</artifactId>
            <configuration>
              <outputDirectory>${project.build.directory}/benchmark</outputDirectory>
            </configuration>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
