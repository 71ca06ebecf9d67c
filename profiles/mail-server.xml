<Profile>
  <Description>
    Filebench's varmail: 16 threads delete, deliver, add to and read messages of about 16 KiB, of
    which there are 800 under 1,000 names in one directory. Every write is flushed, and that sets
    the pace; as in the original, the page cache answers the reads. Give it a directory. Takes 70
    seconds, on 50 MiB.
  </Description>
  <TimeSpans>
    <TimeSpan>
      <Warmup>10s</Warmup><Duration>1m</Duration><MeasureLatency>true</MeasureLatency>
      <Targets>
        <Target Name="mail">
          <Path>*1</Path><ThreadsPerFile>16</ThreadsPerFile><BlockSize>1M</BlockSize>
          <WriteBufferContent><Pattern>unique</Pattern></WriteBufferContent>
          <!-- The means are those that Filebench's workload states. The even spread around them is
               our own. -->
          <FileSets>
            <FileSet Name="messages" Count="1000" Existing="80" Size="1K..31K" PerDirectory="1000"/>
          </FileSets>
          <Scenarios>
            <!-- One scenario, so that each creation has its deletion and the set stays as full. -->
            <Scenario Name="cycle">
              <Delete Set="messages"/>
              <Create Set="messages"/><Write At="end" Bytes="1K..31K"/><Flush/><Close/>
              <Open Set="messages"/><Read/><Write At="end" Bytes="1K..31K"/><Flush/><Close/>
              <Open Set="messages"/><Read/><Close/>
            </Scenario>
          </Scenarios>
        </Target>
      </Targets>
    </TimeSpan>
  </TimeSpans>
</Profile>
