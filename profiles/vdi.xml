<Profile>
  <Description>
    100 virtual desktops. Each makes six reads and six writes a second, with the sizes, randomness
    and hot spot of VM Fleet's VDI profile; the Poisson arrivals are our own choice. For another
    number, set Rate to six times it. Takes 2.5 minutes, on 10 GiB.
  </Description>
  <Defaults>
    <Target>
      <Path>*1</Path><FileSize>10G</FileSize>
      <Distribution>
        <Percent><Range IO="95">5</Range><Range IO="4">10</Range></Percent>
      </Distribution>
      <Rate Arrival="poisson">600</Rate><RequestCount>64</RequestCount>
      <DisableOSCache>true</DisableOSCache>
    </Target>
  </Defaults>
  <TimeSpans>
    <TimeSpan>
      <Warmup>30s</Warmup><Duration>2m</Duration><MeasureLatency>true</MeasureLatency>
      <Targets>
        <Target Name="reads"><BlockSize>8K</BlockSize><RandomRatio>80</RandomRatio></Target>
        <Target Name="writes">
          <BlockSize>32K</BlockSize><RandomRatio>20</RandomRatio><WriteRatio>100</WriteRatio>
          <WriteThrough>true</WriteThrough>
          <WriteBufferContent><Pattern>unique</Pattern></WriteBufferContent>
        </Target>
      </Targets>
    </TimeSpan>
  </TimeSpans>
</Profile>
