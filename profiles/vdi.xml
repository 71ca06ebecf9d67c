<Profile>
  <Description>
    100 virtual desktops. Each makes six reads and six writes a second, with the sizes, randomness
    and hot spot of VM Fleet's VDI profile; the Poisson arrivals are our own choice. For another
    number, set Rate to six times it. Takes 2.5 minutes, on 10 GiB.
  </Description>
  <TimeSpans>
    <TimeSpan>
      <Warmup>30</Warmup><Duration>120</Duration><MeasureLatency>true</MeasureLatency>
      <Targets>
        <Target Name="reads">
          <Path>*1</Path><FileSize>10G</FileSize>
          <BlockSize>8K</BlockSize><RandomRatio>80</RandomRatio>
          <Distribution>
            <Percent><Range IO="95">5</Range><Range IO="4">10</Range></Percent>
          </Distribution>
          <Rate Arrival="poisson">600</Rate><RequestCount>64</RequestCount>
          <DisableOSCache>true</DisableOSCache>
        </Target>
        <Target Name="writes">
          <Path>*1</Path><FileSize>10G</FileSize>
          <BlockSize>32K</BlockSize><RandomRatio>20</RandomRatio><WriteRatio>100</WriteRatio>
          <Distribution>
            <Percent><Range IO="95">5</Range><Range IO="4">10</Range></Percent>
          </Distribution>
          <Rate Arrival="poisson">600</Rate><RequestCount>64</RequestCount>
          <DisableOSCache>true</DisableOSCache><WriteThrough>true</WriteThrough>
          <WriteBufferContent><Pattern>unique</Pattern></WriteBufferContent>
        </Target>
      </Targets>
    </TimeSpan>
  </TimeSpans>
</Profile>
