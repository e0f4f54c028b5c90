<!-- Nextflow's jars, for scripts/managers. All that 24.10 needs is on Maven Central. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>assay</groupId>
  <artifactId>nextflow-for-tests</artifactId>
  <version>1</version>
  <dependencies>
    <dependency>
      <groupId>io.nextflow</groupId>
      <artifactId>nextflow</artifactId>
      <version>24.10.0</version>
    </dependency>
  </dependencies>
</project>
