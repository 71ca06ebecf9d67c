<Profile>
  <Description>How much load keeps p99 under 10 ms? Searches for the highest rate of Poisson arrivals, then for the most users who think for 50 ms between I/Os. 8 KiB random direct I/O, 70% reads, at most 128 in flight (raise RequestCount for storage that serves more at once), on a 4 GiB file. Takes about four minutes.</Description>
  <TimeSpans>
    <TimeSpan Name="rate">
      <Warmup>1</Warmup>
      <Duration>5</Duration>
      <Experiment>
        <Vary Key="Rate" From="50" To="500000"/>
        <Repeat>3</Repeat>
        <Require Metric="p99" Max="10ms"/>
      </Experiment>
      <Targets>
        <Target Name="data">
          <Path>*1</Path>
          <FileSize>4G</FileSize>
          <BlockSize>8K</BlockSize>
          <Random>8K</Random>
          <WriteRatio>30</WriteRatio>
          <RequestCount>128</RequestCount>
          <Rate Arrival="poisson">50</Rate>
          <DisableOSCache>true</DisableOSCache>
          <WriteBufferContent>
            <Pattern>unique</Pattern>
          </WriteBufferContent>
        </Target>
      </Targets>
    </TimeSpan>
    <TimeSpan Name="users">
      <Warmup>1</Warmup>
      <Duration>5</Duration>
      <Experiment>
        <Vary Key="Users" From="2" To="25000"/>
        <Repeat>3</Repeat>
        <Require Metric="p99" Max="10ms"/>
      </Experiment>
      <Targets>
        <Target Name="data">
          <Path>*1</Path>
          <FileSize>4G</FileSize>
          <BlockSize>8K</BlockSize>
          <Random>8K</Random>
          <WriteRatio>30</WriteRatio>
          <RequestCount>128</RequestCount>
          <Users>2</Users>
          <ThinkTime>50</ThinkTime>
          <DisableOSCache>true</DisableOSCache>
          <WriteBufferContent>
            <Pattern>unique</Pattern>
          </WriteBufferContent>
        </Target>
      </Targets>
    </TimeSpan>
  </TimeSpans>
</Profile>
