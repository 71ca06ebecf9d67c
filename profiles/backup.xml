<Profile>
  <Description>
    A backup repository: a full backup, a reverse incremental, a merge and a restore. The 512 KiB
    block is from Veeam's KB2014, and the mixes from its users' commands. Takes 4.5 minutes, on 16
    GiB. To resume a batch that release 1.0 began without -z, add --set merge.RandSeed=0.
  </Description>
  <Defaults>
    <TimeSpan>
      <Warmup>5s</Warmup><Duration>1m</Duration><MeasureLatency>true</MeasureLatency>
    </TimeSpan>
    <Target>
      <Path>*1</Path><FileSize>16G</FileSize><BlockSize>512K</BlockSize>
      <DisableOSCache>true</DisableOSCache>
    </Target>
  </Defaults>
  <TimeSpans>
    <TimeSpan Name="full">
      <Targets>
        <Target>
          <WriteRatio>100</WriteRatio><WriteThrough>true</WriteThrough>
          <WriteBufferContent><Pattern>unique</Pattern></WriteBufferContent>
        </Target>
      </Targets>
    </TimeSpan>
    <TimeSpan Name="reverse-incremental">
      <Targets>
        <Target>
          <Random>4K</Random><WriteRatio>67</WriteRatio><WriteThrough>true</WriteThrough>
          <WriteBufferContent><Pattern>unique</Pattern></WriteBufferContent>
        </Target>
      </Targets>
    </TimeSpan>
    <TimeSpan Name="merge">
      <RandSeed>1</RandSeed>
      <Targets>
        <Target>
          <Random>4K</Random><WriteRatio>50</WriteRatio><WriteThrough>true</WriteThrough>
          <WriteBufferContent><Pattern>unique</Pattern></WriteBufferContent>
        </Target>
      </Targets>
    </TimeSpan>
    <TimeSpan Name="restore">
      <Targets><Target/></Targets>
    </TimeSpan>
  </TimeSpans>
</Profile>
