<Profile>
  <Description>
    Latency of a full SSD, one request at a time: precondition, write 4 KiB at random until the
    rate is steady, then three mixes by three block sizes. This is not the SNIA test, which purges
    the drive and repeats the whole matrix, in a fixed order, until it is steady; here each cell
    runs once, in a shuffled order, so the figures are not comparable with SNIA's. The steps are
    borrowed from cloudharmony/block-storage; the block sizes are our own choice. Needs 512-byte
    sectors. Takes 15 to 35 minutes after preconditioning, on 16 GiB or a whole device.
  </Description>
  <Defaults>
    <Target>
      <Path>*1</Path><FileSize>16G</FileSize><DisableOSCache>true</DisableOSCache>
      <WriteBufferContent><Pattern>unique</Pattern></WriteBufferContent>
    </Target>
  </Defaults>
  <TimeSpans>
    <TimeSpan Name="precondition">
      <Targets>
        <Target>
          <BlockSize>128K</BlockSize><WriteRatio>100</WriteRatio><RequestCount>32</RequestCount>
          <Passes>2</Passes>
        </Target>
      </Targets>
    </TimeSpan>
    <TimeSpan Name="settle">
      <Warmup>0</Warmup><SteadyState>1m</SteadyState><Duration>1m</Duration>
      <MeasureLatency>true</MeasureLatency>
      <Targets>
        <Target>
          <BlockSize>4K</BlockSize><Random>4K</Random><WriteRatio>100</WriteRatio>
          <RequestCount>1</RequestCount>
        </Target>
      </Targets>
    </TimeSpan>
    <TimeSpan Name="matrix">
      <Warmup>0</Warmup><Duration>1m</Duration>
      <Experiment>
        <Vary Key="WriteRatio">0 35 100</Vary><Vary Key="BlockSize">512 4K 8K</Vary>
      </Experiment>
      <Targets>
        <Target><BlockSize>4K</BlockSize><Random>4K</Random><RequestCount>1</RequestCount></Target>
      </Targets>
    </TimeSpan>
  </TimeSpans>
</Profile>
