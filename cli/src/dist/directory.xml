<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>directory</id>
  <formats>
    <format>dir</format>
  </formats>
  <includeBaseDirectory>false</includeBaseDirectory>
  <files>
    <file>
      <source>src/dist/lockstep</source>
      <outputDirectory>bin</outputDirectory>
      <fileMode>0755</fileMode>
    </file>
  </files>
  <componentDescriptors>
    <componentDescriptor>../packaging/libraries.xml</componentDescriptor>
  </componentDescriptors>
</assembly>
