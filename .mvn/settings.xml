<settings xmlns="http://maven.apache.org/SETTINGS/1.2.0">
  <mirrors>
    <!-- Some dependencies' POMs declare further repositories. The build takes nothing from them. -->
    <mirror>
      <id>block-other-repositories</id>
      <mirrorOf>*,!central</mirrorOf>
      <url>file:///blocked</url>
      <blocked>true</blocked>
    </mirror>
  </mirrors>
</settings>
