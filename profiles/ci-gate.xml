<Profile>
  <Description>Has storage become slower? Given --baseline, fails if IOPS fall by more than 5% or p99 grows by more than 25%. Record the baseline with --out baseline.xml; that run has nothing to compare with, and exits with status 5. Eight runs of 8 KiB random direct I/O, 70% reads, 16 in flight, on a 1 GiB file. Takes about a minute.</Description>
  <TimeSpans>
    <TimeSpan>
      <Warmup>1</Warmup>
      <Duration>5</Duration>
      <Experiment>
        <Repeat>8</Repeat>
        <Require Metric="iops" WorseBy="5%"/>
        <Require Metric="p99" WorseBy="25%"/>
      </Experiment>
      <Targets>
        <Target Name="data">
          <Path>*1</Path>
          <FileSize>1G</FileSize>
          <BlockSize>8K</BlockSize>
          <Random>8K</Random>
          <WriteRatio>30</WriteRatio>
          <RequestCount>16</RequestCount>
          <RemoveAfter>true</RemoveAfter>
          <DisableOSCache>true</DisableOSCache>
          <WriteBufferContent>
            <Pattern>unique</Pattern>
          </WriteBufferContent>
        </Target>
      </Targets>
    </TimeSpan>
  </TimeSpans>
</Profile>
