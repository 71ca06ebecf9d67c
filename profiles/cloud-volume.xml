<Profile>
  <Description>
    Does a cloud volume give what was sold, also once its burst has run out? State the figures, as in
    --require 'iops>3000' --require 'mibps>125' --require 'p99&lt;5ms': each goes to the time spans
    that measure it, for reads and for writes. Exit status 0 accepts the volume, and 4 rejects it. The
    loads are our own choice. Takes 90 minutes, on 1 GiB; --variant short takes four, for a volume
    that has no burst.
  </Description>
  <Defaults>
    <TimeSpan><Warmup>10s</Warmup><Duration>2m</Duration><MeasureLatency>true</MeasureLatency></TimeSpan>
    <Target>
      <Path>*1</Path><FileSize>1G</FileSize><DisableOSCache>true</DisableOSCache>
      <WriteBufferContent><Pattern>unique</Pattern></WriteBufferContent>
    </Target>
  </Defaults>
  <Variants>
    <Variant Name="short"><Set Key="Warmup">10s</Set><Set Key="Duration">30s</Set></Variant>
  </Variants>
  <TimeSpans>
    <TimeSpan Name="one-read">
      <Measures>latency</Measures><Duration>30s</Duration><RandSeed>1</RandSeed>
      <Targets><Target><BlockSize>4K</BlockSize><Random>4K</Random><RequestCount>1</RequestCount></Target></Targets>
    </TimeSpan>
    <TimeSpan Name="one-write">
      <Measures>latency</Measures><Duration>30s</Duration><RandSeed>2</RandSeed>
      <Targets><Target>
        <BlockSize>4K</BlockSize><Random>4K</Random><RequestCount>1</RequestCount>
        <WriteRatio>100</WriteRatio><FlushEvery>1</FlushEvery>
      </Target></Targets>
    </TimeSpan>
    <!-- The long warm-ups use up an allowance. The writes follow at once, before it grows again. -->
    <TimeSpan Name="small-reads">
      <Measures Tolerance="1%">iops</Measures><Warmup>40m</Warmup><RandSeed>3</RandSeed>
      <Targets><Target>
        <BlockSize>4K</BlockSize><Random>4K</Random><ThreadsPerFile>4</ThreadsPerFile><RequestCount>64</RequestCount>
      </Target></Targets>
    </TimeSpan>
    <TimeSpan Name="small-writes">
      <Measures Tolerance="1%">iops</Measures><RandSeed>4</RandSeed>
      <Targets><Target>
        <BlockSize>4K</BlockSize><Random>4K</Random><ThreadsPerFile>4</ThreadsPerFile><RequestCount>64</RequestCount>
        <WriteRatio>100</WriteRatio>
      </Target></Targets>
    </TimeSpan>
    <TimeSpan Name="large-reads">
      <Measures Tolerance="1%">mibps</Measures><Warmup>40m</Warmup>
      <Targets><Target><BlockSize>1M</BlockSize><RequestCount>32</RequestCount></Target></Targets>
    </TimeSpan>
    <TimeSpan Name="large-writes">
      <Measures Tolerance="1%">mibps</Measures>
      <Targets><Target><BlockSize>1M</BlockSize><RequestCount>32</RequestCount><WriteRatio>100</WriteRatio></Target></Targets>
    </TimeSpan>
  </TimeSpans>
</Profile>
