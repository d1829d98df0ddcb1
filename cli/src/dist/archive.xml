<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>archive</id>
  <formats>
    <format>zip</format>
  </formats>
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
