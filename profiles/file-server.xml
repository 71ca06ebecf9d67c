<Profile>
  <Description>
    Filebench's fileserver: 50 threads create, append to, read, delete and stat files of about 128
    KiB, of which there are 8,000 under 10,000 names. Like the original it flushes nothing and fits
    in the page cache, so it measures the file system more than the disk; for the disk, add --set
    DisableOSCache=true. Give it a directory. Takes 1.5 minutes, on 1.5 GiB.
  </Description>
  <TimeSpans>
    <TimeSpan>
      <Warmup>10s</Warmup><Duration>1m</Duration><MeasureLatency>true</MeasureLatency>
      <Targets>
        <Target Name="server">
          <Path>*1</Path><ThreadsPerFile>50</ThreadsPerFile><BlockSize>1M</BlockSize>
          <WriteBufferContent><Pattern>unique</Pattern></WriteBufferContent>
          <!-- The means are those that Filebench's workload states. The even spread around them is
               our own. -->
          <FileSets>
            <FileSet Name="files" Count="10000" Existing="80" Size="4K..252K" PerDirectory="20"/>
          </FileSets>
          <Scenarios>
            <!-- One scenario, so that each creation has its deletion and the set stays as full. -->
            <Scenario Name="cycle">
              <Create Set="files"/><Write/><Close/>
              <Open Set="files"/><Write At="end" Bytes="1K..31K"/><Close/>
              <Open Set="files"/><Read/><Close/>
              <Delete Set="files"/>
              <Stat Set="files"/>
            </Scenario>
          </Scenarios>
        </Target>
      </Targets>
    </TimeSpan>
  </TimeSpans>
</Profile>
