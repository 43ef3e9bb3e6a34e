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
  <artifactId>flink-k8s-pool-compat</artifactId>
  <description>Runs the same tests of the one jar against each supported Flink.</description>

  <properties>
    <!-- Tests with this tag run on Flink 2.2 only. The profile "matrix" runs them on each. -->
    <one.flink.tag>thorough</one.flink.tag>
  </properties>

  <dependencies>
    <!-- It brings no Flink along. Each execution below adds its own. -->
    <dependency>
      <groupId>dev.flinkpool</groupId>
      <artifactId>flink-k8s-pool-driver</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <!-- Only to compile the tests. -->
    <dependency>
      <groupId>org.apache.flink</groupId>
      <artifactId>flink-clients</artifactId>
      <version>${flink.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>dev.flinkpool</groupId>
      <artifactId>flink-k8s-pool-agent</artifactId>
      <version>${project.version}</version>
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
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <skipIfEmpty>true</skipIfEmpty>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <argLine>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Djava.io.tmpdir=${project.build.directory}</argLine>
          <classpathDependencyScopeExclude>compile</classpathDependencyScopeExclude>
          <!-- The moves mostly wait. -->
          <forkCount>2</forkCount>
          <excludedGroups>${one.flink.tag}</excludedGroups>
        </configuration>
        <executions>
          <execution>
            <id>default-test</id>
            <phase>integration-test</phase>
            <goals><goal>test</goal></goals>
            <configuration>
              <reportNameSuffix>1.20.1</reportNameSuffix>
              <systemPropertyVariables><expected.flink>1.20.1</expected.flink></systemPropertyVariables>
              <additionalClasspathDependencies>
                <dependency><groupId>org.apache.flink</groupId><artifactId>flink-kubernetes</artifactId><version>1.20.1</version></dependency>
                <dependency><groupId>org.apache.flink</groupId><artifactId>flink-clients</artifactId><version>1.20.1</version></dependency>
              </additionalClasspathDependencies>
            </configuration>
          </execution>
          <execution>
            <id>flink-2.0.0</id>
            <phase>integration-test</phase>
            <goals><goal>test</goal></goals>
            <configuration>
              <reportNameSuffix>2.0.0</reportNameSuffix>
              <systemPropertyVariables><expected.flink>2.0.0</expected.flink></systemPropertyVariables>
              <additionalClasspathDependencies>
                <dependency><groupId>org.apache.flink</groupId><artifactId>flink-kubernetes</artifactId><version>2.0.0</version></dependency>
                <dependency><groupId>org.apache.flink</groupId><artifactId>flink-clients</artifactId><version>2.0.0</version></dependency>
              </additionalClasspathDependencies>
            </configuration>
          </execution>
          <execution>
            <id>flink-2.1.0</id>
            <phase>integration-test</phase>
            <goals><goal>test</goal></goals>
            <configuration>
              <reportNameSuffix>2.1.0</reportNameSuffix>
              <systemPropertyVariables><expected.flink>2.1.0</expected.flink></systemPropertyVariables>
              <additionalClasspathDependencies>
                <dependency><groupId>org.apache.flink</groupId><artifactId>flink-kubernetes</artifactId><version>2.1.0</version></dependency>
                <dependency><groupId>org.apache.flink</groupId><artifactId>flink-clients</artifactId><version>2.1.0</version></dependency>
              </additionalClasspathDependencies>
            </configuration>
          </execution>
          <execution>
            <id>flink-2.2.0</id>
            <phase>integration-test</phase>
            <goals><goal>test</goal></goals>
            <configuration>
              <reportNameSuffix>2.2.0</reportNameSuffix>
              <excludedGroups combine.self="override"/>
              <systemPropertyVariables><expected.flink>2.2.0</expected.flink></systemPropertyVariables>
              <additionalClasspathDependencies>
                <dependency><groupId>org.apache.flink</groupId><artifactId>flink-kubernetes</artifactId><version>2.2.0</version></dependency>
                <dependency><groupId>org.apache.flink</groupId><artifactId>flink-clients</artifactId><version>2.2.0</version></dependency>
              </additionalClasspathDependencies>
            </configuration>
          </execution>
          <execution>
            <id>flink-2.3.0</id>
            <phase>integration-test</phase>
            <goals><goal>test</goal></goals>
            <configuration>
              <reportNameSuffix>2.3.0</reportNameSuffix>
              <systemPropertyVariables><expected.flink>2.3.0</expected.flink></systemPropertyVariables>
              <additionalClasspathDependencies>
                <dependency><groupId>org.apache.flink</groupId><artifactId>flink-kubernetes</artifactId><version>2.3.0</version></dependency>
                <dependency><groupId>org.apache.flink</groupId><artifactId>flink-clients</artifactId><version>2.3.0</version></dependency>
              </additionalClasspathDependencies>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>matrix</id>
      <properties>
        <one.flink.tag/>
      </properties>
    </profile>
  </profiles>
</project>
