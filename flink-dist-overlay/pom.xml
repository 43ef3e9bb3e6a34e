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
  <artifactId>flink-dist-overlay</artifactId>
  <packaging>pom</packaging>
  <description>The archive that unpacks over a Flink home, and the packaged Helm chart.</description>

  <dependencies>
    <dependency>
      <groupId>dev.flinkpool</groupId>
      <artifactId>flink-k8s-pool-driver</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.flinkpool</groupId>
      <artifactId>flink-k8s-pool-cli</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-assembly-plugin</artifactId>
        <version>3.8.0</version>
        <executions>
          <execution>
            <phase>package</phase>
            <goals>
              <goal>single</goal>
            </goals>
            <configuration>
              <finalName>flink-k8s-pool</finalName>
              <descriptors>
                <descriptor>src/assembly/overlay.xml</descriptor>
                <descriptor>src/assembly/chart.xml</descriptor>
              </descriptors>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-antrun-plugin</artifactId>
        <version>3.1.0</version>
        <executions>
          <execution>
            <id>check-the-shipped-jar</id>
            <phase>package</phase>
            <goals>
              <goal>run</goal>
            </goals>
            <configuration>
              <target>
                <property name="unpacked" location="${project.build.directory}/unpacked"/>
                <property name="jar" location="${unpacked}/lib/flink-k8s-pool.jar"/>
                <delete dir="${unpacked}"/>
                <untar src="${project.build.directory}/flink-k8s-pool-overlay.tar.gz" dest="${unpacked}" compression="gzip"/>

                <length file="${jar}" property="jar.bytes"/>
                <fail message="The jar has ${jar.bytes} bytes. It must stay under 1 MiB to fit in a ConfigMap.">
                  <condition>
                    <length file="${jar}" when="ge" length="1048576"/>
                  </condition>
                </fail>

                <pathconvert property="foreign" pathsep="${line.separator}" setonempty="false">
                  <zipfileset src="${jar}">
                    <include name="**/*.class"/>
                    <include name="**/*.jar"/>
                    <exclude name="dev/flinkpool/**/*.class"/>
                    <exclude name="dev/flinkpool/pod/flink-k8s-pool-agent.jar"/>
                    <exclude name="org/apache/flink/kubernetes/pool/*.class"/>
                    <exclude name="org/apache/flink/kubernetes/entrypoint/KubernetesResourceManagerFactory.class"/>
                    <exclude name="org/apache/flink/kubernetes/entrypoint/KubernetesResourceManagerFactory$*.class"/>
                  </zipfileset>
                </pathconvert>
                <fail if="foreign" message="The jar must bundle no library, and shadow only one Flink class. It holds:${line.separator}${foreign}"/>
              </target>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
