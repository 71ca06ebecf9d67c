<Profile>
  <Description>
    Does new storage keep what it is given? Writes every block, then reads and writes at random
    for an hour, checking each read and reading everything back after each step. Any corrupt,
    misplaced or lost write fails the run. The figures are our own choice. Takes an hour and up to
    three passes over the target: 16 GiB, or a whole device.
  </Description>
  <Defaults>
    <Target>
      <Path>*1</Path><FileSize>16G</FileSize><Verify>true</Verify>
      <DisableOSCache>true</DisableOSCache>
      <WriteBufferContent><Pattern>unique</Pattern></WriteBufferContent>
    </Target>
  </Defaults>
  <TimeSpans>
    <TimeSpan Name="fill">
      <Targets>
        <Target>
          <BlockSize>1M</BlockSize><WriteRatio>100</WriteRatio><RequestCount>8</RequestCount>
          <Passes>1</Passes>
        </Target>
      </Targets>
    </TimeSpan>
    <TimeSpan Name="churn">
      <Warmup>0</Warmup><Duration>1h</Duration><MeasureLatency>true</MeasureLatency>
      <Targets>
        <Target>
          <BlockSize>64K</BlockSize><Random>64K</Random><WriteRatio>50</WriteRatio>
          <ThreadsPerFile>2</ThreadsPerFile><RequestCount>16</RequestCount>
        </Target>
      </Targets>
    </TimeSpan>
  </TimeSpans>
</Profile>
