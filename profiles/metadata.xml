<Profile>
  <Description>
    How fast are files created, looked up, read and deleted? The phases of mdtest, first with a
    directory for each thread and then with one for all. The 16 threads and the 100,000 files of 4
    KiB are our own choice. Nothing is flushed, and on one host memory answers the lookups: add
    --drop-caches, or use several hosts. Give it a directory. Takes a minute on a local disk and ten
    at 2,000 files a second, on 800 MiB.
  </Description>
  <Defaults>
    <TimeSpan><MeasureLatency>true</MeasureLatency></TimeSpan>
    <!-- Each phase visits each file once. Without DropCache, the reads would find the pages that
         the creation left. -->
    <Target>
      <Path>*1</Path><ThreadsPerFile>16</ThreadsPerFile><Passes>1</Passes><DropCache>true</DropCache>
      <WriteBufferContent><Pattern>unique</Pattern></WriteBufferContent>
    </Target>
  </Defaults>
  <TimeSpans>
    <TimeSpan Name="create-private">
      <Targets><Target>
        <FileSets>
          <FileSet Name="private" Count="100000" Size="4K" Private="true" PerDirectory="100000"
                   Order="sequential" Existing="0"/>
        </FileSets>
        <Scenarios><Scenario Name="make"><Create Set="private"/><Write/><Close/></Scenario></Scenarios>
      </Target></Targets>
    </TimeSpan>
    <TimeSpan Name="stat-private">
      <Targets><Target>
        <FileSets>
          <FileSet Name="private" Count="100000" Size="4K" Private="true" PerDirectory="100000"
                   Order="sequential"/>
        </FileSets>
        <Scenarios><Scenario Name="look"><Stat Set="private"/></Scenario></Scenarios>
      </Target></Targets>
    </TimeSpan>
    <TimeSpan Name="read-private">
      <Targets><Target>
        <FileSets>
          <FileSet Name="private" Count="100000" Size="4K" Private="true" PerDirectory="100000"
                   Order="sequential"/>
        </FileSets>
        <Scenarios><Scenario Name="fetch"><Open Set="private"/><Read/><Close/></Scenario></Scenarios>
      </Target></Targets>
    </TimeSpan>
    <TimeSpan Name="delete-private">
      <Targets><Target>
        <FileSets>
          <FileSet Name="private" Count="100000" Size="4K" Private="true" PerDirectory="100000"
                   Order="sequential"/>
        </FileSets>
        <Scenarios><Scenario Name="remove"><Delete Set="private"/></Scenario></Scenarios>
      </Target></Targets>
    </TimeSpan>
    <TimeSpan Name="create-shared">
      <Targets><Target>
        <FileSets>
          <FileSet Name="shared" Count="100000" Size="4K" PerDirectory="100000"
                   Order="sequential" Existing="0"/>
        </FileSets>
        <Scenarios><Scenario Name="make"><Create Set="shared"/><Write/><Close/></Scenario></Scenarios>
      </Target></Targets>
    </TimeSpan>
    <TimeSpan Name="stat-shared">
      <Targets><Target>
        <FileSets>
          <FileSet Name="shared" Count="100000" Size="4K" PerDirectory="100000"
                   Order="sequential"/>
        </FileSets>
        <Scenarios><Scenario Name="look"><Stat Set="shared"/></Scenario></Scenarios>
      </Target></Targets>
    </TimeSpan>
    <TimeSpan Name="read-shared">
      <Targets><Target>
        <FileSets>
          <FileSet Name="shared" Count="100000" Size="4K" PerDirectory="100000"
                   Order="sequential"/>
        </FileSets>
        <Scenarios><Scenario Name="fetch"><Open Set="shared"/><Read/><Close/></Scenario></Scenarios>
      </Target></Targets>
    </TimeSpan>
    <TimeSpan Name="delete-shared">
      <Targets><Target>
        <FileSets>
          <FileSet Name="shared" Count="100000" Size="4K" PerDirectory="100000"
                   Order="sequential"/>
        </FileSets>
        <Scenarios><Scenario Name="remove"><Delete Set="shared"/></Scenario></Scenarios>
      </Target></Targets>
    </TimeSpan>
  </TimeSpans>
</Profile>
