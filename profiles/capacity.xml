<Profile>
  <Description>How much load keeps p99 under 10 ms? Searches for the highest rate of Poisson arrivals, then for the most users who think for 50 ms between I/Os. 8 KiB random direct I/O, 70% reads, at most 128 in flight (raise RequestCount for storage that serves more at once), on a 4 GiB file. Takes about four minutes.</Description>
  <Defaults>
    <TimeSpan><Warmup>1s</Warmup><Duration>5s</Duration></TimeSpan>
    <Target>
      <Path>*1</Path><FileSize>4G</FileSize><BlockSize>8K</BlockSize><Random>8K</Random>
      <WriteRatio>30</WriteRatio><RequestCount>128</RequestCount>
      <DisableOSCache>true</DisableOSCache>
      <WriteBufferContent><Pattern>unique</Pattern></WriteBufferContent>
    </Target>
  </Defaults>
  <TimeSpans>
    <TimeSpan Name="rate">
      <Experiment>
        <Vary Key="Rate" From="50" To="500000"/><Repeat>3</Repeat><Require Metric="p99" Max="10ms"/>
      </Experiment>
      <Targets><Target Name="data"><Rate Arrival="poisson">50</Rate></Target></Targets>
    </TimeSpan>
    <TimeSpan Name="users">
      <Experiment>
        <Vary Key="Users" From="2" To="25000"/><Repeat>3</Repeat><Require Metric="p99" Max="10ms"/>
      </Experiment>
      <Targets><Target Name="data"><Users>2</Users><ThinkTime>50ms</ThinkTime></Target></Targets>
    </TimeSpan>
  </TimeSpans>
</Profile>
