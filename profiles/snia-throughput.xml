<Profile>
  <Description>
    Throughput of a full SSD: precondition, write in sequence until the rate is steady, then read
    and write in 128 KiB and 1 MiB blocks. This is not the SNIA test, which purges the drive and
    repeats the whole matrix, in a fixed order, until it is steady; here each cell runs once, in a
    shuffled order, so the figures are not comparable with SNIA's. The steps are borrowed from
    cloudharmony/block-storage; the depth is our own choice. Takes 10 to 30 minutes after
    preconditioning, on 16 GiB or a whole device.
  </Description>
  <Defaults>
    <Target>
      <Path>*1</Path><FileSize>16G</FileSize><RequestCount>32</RequestCount>
      <DisableOSCache>true</DisableOSCache>
      <WriteBufferContent><Pattern>unique</Pattern></WriteBufferContent>
    </Target>
  </Defaults>
  <TimeSpans>
    <TimeSpan Name="precondition">
      <Targets>
        <Target><BlockSize>128K</BlockSize><WriteRatio>100</WriteRatio><Passes>2</Passes></Target>
      </Targets>
    </TimeSpan>
    <TimeSpan Name="settle">
      <Warmup>0</Warmup><SteadyState>1m</SteadyState><Duration>1m</Duration>
      <MeasureLatency>true</MeasureLatency>
      <Targets><Target><BlockSize>1M</BlockSize><WriteRatio>100</WriteRatio></Target></Targets>
    </TimeSpan>
    <TimeSpan Name="matrix">
      <Warmup>0</Warmup><Duration>1m</Duration>
      <Experiment>
        <Vary Key="WriteRatio">0 100</Vary><Vary Key="BlockSize">128K 1M</Vary>
      </Experiment>
      <Targets><Target><BlockSize>1M</BlockSize></Target></Targets>
    </TimeSpan>
  </TimeSpans>
</Profile>
