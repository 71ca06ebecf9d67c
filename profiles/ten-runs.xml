<Profile>
  <Description>What does the disk give, and how sure is that figure? The mean and 95% interval of ten runs of 8 KiB random direct I/O, 70% reads, 16 in flight, on a 4 GiB file. Takes about two minutes.</Description>
  <TimeSpans>
    <TimeSpan>
      <Warmup>2</Warmup>
      <Duration>10</Duration>
      <Experiment>
        <Repeat>10</Repeat>
      </Experiment>
      <Targets>
        <Target Name="data">
          <Path>*1</Path>
          <FileSize>4G</FileSize>
          <BlockSize>8K</BlockSize>
          <Random>8K</Random>
          <WriteRatio>30</WriteRatio>
          <RequestCount>16</RequestCount>
          <DisableOSCache>true</DisableOSCache>
          <WriteBufferContent>
            <Pattern>unique</Pattern>
          </WriteBufferContent>
        </Target>
      </Targets>
    </TimeSpan>
  </TimeSpans>
</Profile>
