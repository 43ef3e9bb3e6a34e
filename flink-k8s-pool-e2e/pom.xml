<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.flinkpool</groupId>
    <artifactId>flink-k8s-pool</artifactId>
    <version>0.2.0</version>
  </parent>
  <artifactId>flink-k8s-pool-e2e</artifactId>
  <description>The sandbox cluster, the demo job and the cluster tests.</description>

  <properties>
    <!-- A JUnit tag expression. The profile "matrix" turns it round. -->
    <it.tags>!matrix</it.tags>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.apache.flink</groupId>
      <artifactId>flink-kubernetes</artifactId>
      <version>${flink.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.flink</groupId>
      <artifactId>flink-runtime</artifactId>
      <version>${flink.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.flink</groupId>
      <artifactId>flink-clients</artifactId>
      <version>${flink.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.flink</groupId>
      <artifactId>flink-streaming-java</artifactId>
      <version>${flink.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.flink</groupId>
      <artifactId>flink-table-api-java</artifactId>
      <version>${flink.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>dev.flinkpool</groupId>
      <artifactId>flink-k8s-pool-driver</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.logging.log4j</groupId>
      <artifactId>log4j-core</artifactId>
      <version>2.24.3</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.logging.log4j</groupId>
      <artifactId>log4j-slf4j-impl</artifactId>
      <version>2.24.3</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <!-- Only so that the archive is built before the tests that unpack it. -->
      <groupId>dev.flinkpool</groupId>
      <artifactId>flink-dist-overlay</artifactId>
      <version>${project.version}</version>
      <type>pom</type>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.flinkpool</groupId>
      <artifactId>flink-k8s-pool-cli</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <finalName>demo-job</finalName>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <archive>
            <manifest>
              <mainClass>dev.flinkpool.demo.DemoJob</mainClass>
            </manifest>
          </archive>
        </configuration>
        <executions>
          <execution>
            <!-- For the benchmarks. -->
            <goals>
              <goal>test-jar</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-failsafe-plugin</artifactId>
        <configuration>
          <trimStackTrace>false</trimStackTrace>
        </configuration>
        <executions>
          <execution>
            <goals>
              <goal>integration-test</goal>
              <goal>verify</goal>
            </goals>
            <configuration>
              <groups>!control-plane &amp; ${it.tags}</groups>
              <!-- A light JVM: it only polls, and shares the machine with Flink's. -->
              <argLine>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC</argLine>
            </configuration>
          </execution>
          <execution>
            <!-- In a JVM of their own, so that their control plane and the sandbox never compete. -->
            <id>control-plane</id>
            <goals>
              <goal>integration-test</goal>
            </goals>
            <configuration>
              <groups>control-plane &amp; ${it.tags}</groups>
              <properties>
                <configurationParameters>
                  junit.jupiter.execution.parallel.enabled = true
                  junit.jupiter.execution.parallel.config.strategy = fixed
                  junit.jupiter.execution.parallel.config.fixed.parallelism = 12
                  junit.jupiter.execution.parallel.config.fixed.max-pool-size = 12
                </configurationParameters>
              </properties>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <!-- The cluster tests that take too long for every build, and only those. -->
      <id>matrix</id>
      <properties>
        <it.tags>matrix</it.tags>
      </properties>
    </profile>
  </profiles>
</project>
