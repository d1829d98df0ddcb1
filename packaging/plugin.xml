<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>plugin</id>
  <baseDirectory>${project.artifactId}</baseDirectory>
  <files>
    <file>
      <source>${project.basedir}/../packaging/manifests/${project.artifactId}.json</source>
      <destName>manifest.json</destName>
      <filtered>true</filtered>
    </file>
  </files>
  <componentDescriptors>
    <componentDescriptor>../packaging/libraries.xml</componentDescriptor>
  </componentDescriptors>
</assembly>
