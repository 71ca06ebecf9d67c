<Profile>
  <Description>
    Filebench's webserver: 100 threads each read ten of 1,000 files of about 16 KiB, and then add
    about 16 KiB to one log. Like the original it flushes nothing and fits in the page cache, so it
    measures the file system more than the disk; for the disk, add --set DisableOSCache=true. Give
    it a directory. Takes 70 seconds, on 300 MiB.
  </Description>
  <TimeSpans>
    <TimeSpan>
      <Warmup>10s</Warmup><Duration>1m</Duration><MeasureLatency>true</MeasureLatency>
      <Targets>
        <Target Name="web">
          <Path>*1</Path><ThreadsPerFile>100</ThreadsPerFile><BlockSize>1M</BlockSize>
          <WriteBufferContent><Pattern>unique</Pattern></WriteBufferContent>
          <!-- The means are those that Filebench's workload states. The even spread around them is
               our own. -->
          <FileSets>
            <FileSet Name="pages" Count="1000" Size="1K..31K" PerDirectory="20"/>
            <!-- Filebench's log grows without end, which can fill a disk within the minute. This
                 one is written in sequence and wraps, so it allocates no blocks. -->
            <FileSet Name="log" Count="1" Size="256M" KeepOpen="true"/>
          </FileSets>
          <Scenarios>
            <Scenario Name="request">
              <Open Set="pages"/><Read/><Close/>
              <Open Set="pages"/><Read/><Close/>
              <Open Set="pages"/><Read/><Close/>
              <Open Set="pages"/><Read/><Close/>
              <Open Set="pages"/><Read/><Close/>
              <Open Set="pages"/><Read/><Close/>
              <Open Set="pages"/><Read/><Close/>
              <Open Set="pages"/><Read/><Close/>
              <Open Set="pages"/><Read/><Close/>
              <Open Set="pages"/><Read/><Close/>
              <Write Set="log" Bytes="1K..31K"/>
            </Scenario>
          </Scenarios>
        </Target>
      </Targets>
    </TimeSpan>
  </TimeSpans>
</Profile>
