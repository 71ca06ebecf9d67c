<Profile>
  <Description>How much work does the storage do for each joule? 8 KiB random direct I/O, 70% reads, on a 4 GiB file, at 100%, 90% and so on down to 10% of the most that it can do, and then idle. The levels and the score follow SPECpower's method, but the work is not SPEC's. Power comes from --power-meter COMMAND, ACPI's meter or RAPL; without any, it still gives latency against load. Takes about five minutes.</Description>
  <TimeSpans>
    <TimeSpan>
      <Warmup>5</Warmup>
      <Duration>20</Duration>
      <Experiment>
        <Vary Key="Load">100 90 80 70 60 50 40 30 20 10 0</Vary>
        <Repeat>1</Repeat>
      </Experiment>
      <Targets>
        <Target Name="data">
          <Path>*1</Path>
          <FileSize>4G</FileSize>
          <BlockSize>8K</BlockSize>
          <Random>8K</Random>
          <WriteRatio>30</WriteRatio>
          <ThreadsPerFile>2</ThreadsPerFile>
          <RequestCount>32</RequestCount>
          <DisableOSCache>true</DisableOSCache>
          <WriteBufferContent>
            <Pattern>unique</Pattern>
          </WriteBufferContent>
        </Target>
      </Targets>
    </TimeSpan>
  </TimeSpans>
</Profile>
