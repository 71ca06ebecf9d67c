<Profile>
  <Description>
    PostgreSQL: commits, then commits beside random page I/O, then scans. The 8 KiB blocks, the 16
    MiB WAL segment and the 128 KiB combined reads are PostgreSQL's defaults; the mix, the depths
    and one flush for each WAL write are our own choice. Pages bypass the cache, to stand for a
    database larger than memory. Takes 2.5 minutes, on 8 GiB.
  </Description>
  <Defaults>
    <TimeSpan><MeasureLatency>true</MeasureLatency></TimeSpan>
    <Target><Path>*1</Path><FileSize>8G</FileSize></Target>
    <Target Name="wal">
      <MaxFileSize>16M</MaxFileSize><BlockSize>8K</BlockSize><WriteRatio>100</WriteRatio>
      <RequestCount>1</RequestCount><FlushEvery>1</FlushEvery>
      <WriteBufferContent><Pattern>unique</Pattern></WriteBufferContent>
    </Target>
  </Defaults>
  <TimeSpans>
    <TimeSpan Name="commit">
      <Warmup>5s</Warmup><Duration>30s</Duration>
      <Targets><Target Name="wal"/></Targets>
    </TimeSpan>
    <TimeSpan Name="mixed">
      <Warmup>10s</Warmup><Duration>1m</Duration>
      <Targets>
        <Target Name="wal"/>
        <Target Name="data">
          <BaseFileOffset>16M</BaseFileOffset><BlockSize>8K</BlockSize><Random>8K</Random>
          <WriteRatio>30</WriteRatio><ThreadsPerFile>2</ThreadsPerFile>
          <RequestCount>8</RequestCount><DisableOSCache>true</DisableOSCache>
          <WriteBufferContent><Pattern>unique</Pattern></WriteBufferContent>
        </Target>
      </Targets>
    </TimeSpan>
    <TimeSpan Name="scan">
      <Warmup>5s</Warmup><Duration>30s</Duration>
      <Targets>
        <Target Name="table">
          <BlockSize>128K</BlockSize><RequestCount>4</RequestCount>
          <DisableOSCache>true</DisableOSCache>
        </Target>
      </Targets>
    </TimeSpan>
  </TimeSpans>
</Profile>
