<Profile>
  <Description>
    SQL Server OLTP: data pages, the log and checkpoints at once. The 8 KiB random I/O with 70%
    reads is from Microsoft's DiskSpd overview for Azure Stack HCI, the 60 KiB log writes from
    iczerjones/oltptest and their rate from VM Fleet's SQL profile. The depths and the checkpoint
    are our own choice: up to 32 log writes overlap, and the checkpoint writes a burst of 8 MiB
    each second. Takes 2.5 minutes, on 16 GiB. To resume a batch that release 1.0 began, add
    --set log.RequestCount=1 --set checkpoint.Rate=4000 --set checkpoint.Rate.Per=30.
  </Description>
  <Defaults>
    <Target>
      <Path>*1</Path><FileSize>16G</FileSize><DisableOSCache>true</DisableOSCache>
      <WriteThrough>true</WriteThrough>
      <WriteBufferContent><Pattern>unique</Pattern></WriteBufferContent>
    </Target>
  </Defaults>
  <TimeSpans>
    <TimeSpan>
      <Warmup>30s</Warmup><Duration>2m</Duration><MeasureLatency>true</MeasureLatency>
      <Targets>
        <Target Name="data">
          <BlockSize>8K</BlockSize><Random>8K</Random><WriteRatio>30</WriteRatio>
          <ThreadsPerFile>4</ThreadsPerFile><RequestCount>8</RequestCount>
        </Target>
        <Target Name="log">
          <MaxFileSize>1G</MaxFileSize><BlockSize>60K</BlockSize><WriteRatio>100</WriteRatio>
          <Rate>300</Rate><RequestCount>32</RequestCount>
        </Target>
        <Target Name="checkpoint">
          <BlockSize>64K</BlockSize><Random>64K</Random><WriteRatio>100</WriteRatio>
          <Rate Per="1" Arrival="burst">133</Rate><RequestCount>32</RequestCount>
        </Target>
      </Targets>
    </TimeSpan>
  </TimeSpans>
</Profile>
