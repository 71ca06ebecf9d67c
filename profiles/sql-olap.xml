<Profile>
  <Description>
    SQL Server scans: read-ahead in 512 KiB sequential reads, as in Microsoft's DiskSpd overview
    for Azure Stack HCI, at the depth that iczerjones/oltptest uses. Takes 70 seconds, on 16 GiB.
  </Description>
  <TimeSpans>
    <TimeSpan>
      <Warmup>10</Warmup><Duration>60</Duration><MeasureLatency>true</MeasureLatency>
      <Targets>
        <Target Name="scan">
          <Path>*1</Path><FileSize>16G</FileSize>
          <BlockSize>512K</BlockSize><RequestCount>32</RequestCount>
          <DisableOSCache>true</DisableOSCache>
        </Target>
      </Targets>
    </TimeSpan>
  </TimeSpans>
</Profile>
