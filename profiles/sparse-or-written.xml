<Profile>
  <Description>How much slower or faster are writes to a sparse file than to a written one? 4 KiB random direct writes, 16 in flight, five paired rounds, on a 1 GiB file that is rebuilt for each run. Takes about a minute, plus the rebuilding.</Description>
  <TimeSpans>
    <TimeSpan>
      <Warmup>0</Warmup>
      <Duration>5</Duration>
      <Experiment>
        <Vary Key="Prepare">written sparse</Vary>
        <Repeat>5</Repeat>
      </Experiment>
      <Targets>
        <Target Name="data">
          <Path>*1</Path>
          <FileSize>1G</FileSize>
          <BlockSize>4K</BlockSize>
          <Random>4K</Random>
          <WriteRatio>100</WriteRatio>
          <RequestCount>16</RequestCount>
          <RemoveAfter>true</RemoveAfter>
          <DisableOSCache>true</DisableOSCache>
          <WriteBufferContent>
            <Pattern>unique</Pattern>
          </WriteBufferContent>
        </Target>
      </Targets>
    </TimeSpan>
  </TimeSpans>
</Profile>
