<Profile>
  <Description>
    The block sizes and depths of the default tests of CrystalDiskMark 9.0.1, from its source code,
    each as reads and as writes. The method differs, and so will the figures: CrystalDiskMark
    discards a first pass, pauses between tests and shows the best of three runs in MB/s; this
    warms up for a second before each run, does not pause, and gives the mean of three.
    Takes 2.5 minutes, on 1 GiB.
  </Description>
  <OverviewUnit>MB/s</OverviewUnit>
  <Defaults>
    <TimeSpan>
      <Warmup>1s</Warmup><Duration>5s</Duration>
      <Experiment><Vary Key="WriteRatio">0 100</Vary><Repeat>3</Repeat></Experiment>
    </TimeSpan>
    <Target>
      <Path>*1</Path><FileSize>1G</FileSize><DisableOSCache>true</DisableOSCache>
      <WriteBufferContent><Pattern>unique</Pattern></WriteBufferContent>
    </Target>
  </Defaults>
  <TimeSpans>
    <TimeSpan Name="seq1m-q8">
      <Targets><Target><BlockSize>1M</BlockSize><RequestCount>8</RequestCount></Target></Targets>
    </TimeSpan>
    <TimeSpan Name="seq1m-q1">
      <Targets><Target><BlockSize>1M</BlockSize><RequestCount>1</RequestCount></Target></Targets>
    </TimeSpan>
    <TimeSpan Name="rnd4k-q32">
      <Targets>
        <Target><BlockSize>4K</BlockSize><Random>4K</Random><RequestCount>32</RequestCount></Target>
      </Targets>
    </TimeSpan>
    <TimeSpan Name="rnd4k-q1">
      <Targets>
        <Target><BlockSize>4K</BlockSize><Random>4K</Random><RequestCount>1</RequestCount></Target>
      </Targets>
    </TimeSpan>
  </TimeSpans>
</Profile>
