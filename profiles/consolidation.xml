<Profile>
  <Description>
    How many guests does it carry? Searches for the most, up to 500, before any one's p99 passes
    20 ms. Each has a file of 256 MiB and makes 12 I/Os a second, half of them writes, with the
    sizes and hot spot of VM Fleet's VDI profile; their mix, the Poisson arrivals and the limit are
    our own choice. Give it a directory. Takes about 20 minutes, on up to 125 GiB; for less, add
    --vary guest.Count=1..100.
  </Description>
  <TimeSpans>
    <TimeSpan>
      <Warmup>5</Warmup><Duration>60</Duration>
      <Experiment>
        <Vary Key="guest.Count" From="1" To="500"/>
        <Repeat>5</Repeat>
        <Require Metric="guest.p99" Max="20ms"/>
      </Experiment>
      <Targets>
        <Target Name="guest">
          <Path>*1.{n}</Path><FileSize>256M</FileSize><RemoveAfter>true</RemoveAfter>
          <BlockSizes><Size Weight="1">8K</Size><Size Weight="1">32K</Size></BlockSizes>
          <Random>8K</Random><RandomRatio>50</RandomRatio><WriteRatio>50</WriteRatio>
          <Distribution>
            <Percent><Range IO="95">5</Range><Range IO="4">10</Range></Percent>
          </Distribution>
          <Rate Arrival="poisson">12</Rate><RequestCount>16</RequestCount>
          <DisableOSCache>true</DisableOSCache><WriteThrough>true</WriteThrough>
          <WriteBufferContent><Pattern>unique</Pattern></WriteBufferContent>
        </Target>
      </Targets>
    </TimeSpan>
  </TimeSpans>
</Profile>
