<Profile>
  <Description>
    The default tests of CrystalDiskMark 9.0.1, from its source code, each as reads and as writes.
    It shows the best of three runs in MB/s; this gives their mean, in MiB/s, without its pauses.
    Takes 2.5 minutes, on 1 GiB.
  </Description>
  <TimeSpans>
    <TimeSpan Name="seq1m-q8">
      <Warmup>1</Warmup><Duration>5</Duration>
      <Experiment>
        <Vary Key="WriteRatio">0 100</Vary><Repeat>3</Repeat>
      </Experiment>
      <Targets>
        <Target>
          <Path>*1</Path><FileSize>1G</FileSize>
          <BlockSize>1M</BlockSize><RequestCount>8</RequestCount>
          <DisableOSCache>true</DisableOSCache>
          <WriteBufferContent><Pattern>unique</Pattern></WriteBufferContent>
        </Target>
      </Targets>
    </TimeSpan>
    <TimeSpan Name="seq1m-q1">
      <Warmup>1</Warmup><Duration>5</Duration>
      <Experiment>
        <Vary Key="WriteRatio">0 100</Vary><Repeat>3</Repeat>
      </Experiment>
      <Targets>
        <Target>
          <Path>*1</Path><FileSize>1G</FileSize>
          <BlockSize>1M</BlockSize><RequestCount>1</RequestCount>
          <DisableOSCache>true</DisableOSCache>
          <WriteBufferContent><Pattern>unique</Pattern></WriteBufferContent>
        </Target>
      </Targets>
    </TimeSpan>
    <TimeSpan Name="rnd4k-q32">
      <Warmup>1</Warmup><Duration>5</Duration>
      <Experiment>
        <Vary Key="WriteRatio">0 100</Vary><Repeat>3</Repeat>
      </Experiment>
      <Targets>
        <Target>
          <Path>*1</Path><FileSize>1G</FileSize>
          <BlockSize>4K</BlockSize><Random>4K</Random><RequestCount>32</RequestCount>
          <DisableOSCache>true</DisableOSCache>
          <WriteBufferContent><Pattern>unique</Pattern></WriteBufferContent>
        </Target>
      </Targets>
    </TimeSpan>
    <TimeSpan Name="rnd4k-q1">
      <Warmup>1</Warmup><Duration>5</Duration>
      <Experiment>
        <Vary Key="WriteRatio">0 100</Vary><Repeat>3</Repeat>
      </Experiment>
      <Targets>
        <Target>
          <Path>*1</Path><FileSize>1G</FileSize>
          <BlockSize>4K</BlockSize><Random>4K</Random><RequestCount>1</RequestCount>
          <DisableOSCache>true</DisableOSCache>
          <WriteBufferContent><Pattern>unique</Pattern></WriteBufferContent>
        </Target>
      </Targets>
    </TimeSpan>
  </TimeSpans>
</Profile>
