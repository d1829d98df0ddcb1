<!-- What every package holds: the jars, and their licences. -->
<component xmlns="http://maven.apache.org/ASSEMBLY-COMPONENT/2.2.0">
  <files>
    <file>
      <source>${project.basedir}/../LICENSE</source>
    </file>
    <file>
      <source>${project.basedir}/../packaging/notices/${project.artifactId}.txt</source>
      <destName>NOTICE</destName>
    </file>
  </files>
  <dependencySets>
    <dependencySet>
      <outputDirectory>lib</outputDirectory>
      <scope>runtime</scope>
    </dependencySet>
    <!-- Each library's own licence and notice files, out of its jar. -->
    <dependencySet>
      <outputDirectory>licenses/${artifact.artifactId}</outputDirectory>
      <scope>runtime</scope>
      <useProjectArtifact>false</useProjectArtifact>
      <unpack>true</unpack>
      <unpackOptions>
        <includes>
          <include>LICENSE</include>
          <include>NOTICE</include>
          <include>README</include>
          <include>META-INF/*LICENSE*</include>
          <include>META-INF/NOTICE*</include>
        </includes>
      </unpackOptions>
    </dependencySet>
  </dependencySets>
</component>
