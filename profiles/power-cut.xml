<Profile>
  <Description>
    Does the storage keep what it has called durable when its power fails? Run it with --journal
    FILE, cut the power while it writes, and then run --check-journal FILE TARGET. One thread writes
    through, and another flushes after every 32 writes. The figures are our own choice. Takes 1 GiB,
    or a whole device, and ends after 10 minutes if nothing cuts it off.
  </Description>
  <WantsJournal>true</WantsJournal>
  <Defaults>
    <Target>
      <Path>*1</Path><FileSize>1G</FileSize><Verify>true</Verify>
      <DisableOSCache>true</DisableOSCache><WriteRatio>100</WriteRatio>
      <RequestCount>8</RequestCount>
      <WriteBufferContent><Pattern>unique</Pattern></WriteBufferContent>
    </Target>
  </Defaults>
  <TimeSpans>
    <TimeSpan Name="load">
      <Warmup>0</Warmup><Duration>10m</Duration><MeasureLatency>true</MeasureLatency>
      <Targets>
        <Target Name="through">
          <BlockSize>4K</BlockSize><Random>4K</Random><WriteThrough>true</WriteThrough>
        </Target>
        <Target Name="flushed">
          <BlockSize>16K</BlockSize><Random>16K</Random><FlushEvery>32</FlushEvery>
        </Target>
      </Targets>
    </TimeSpan>
  </TimeSpans>
</Profile>
