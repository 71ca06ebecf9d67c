<Profile>
  <Description>
    Is this disk fast enough for etcd? Cached writes of 2,300 bytes with fdatasync after each, 22
    MiB in all; it passes if 99% of the flushes take under 10 ms. These are the figures of the
    widely quoted fio check from IBM. Takes 10,030 flushes: ten seconds at 1 ms each.
  </Description>
  <TimeSpans>
    <TimeSpan>
      <Experiment>
        <Require Metric="flush.p99" Max="10ms"/>
      </Experiment>
      <Targets>
        <Target Name="wal">
          <Path>*1</Path><FileSize>22M</FileSize>
          <Prepare>allocated</Prepare><BlockSize>2300</BlockSize><WriteRatio>100</WriteRatio>
          <RequestCount>1</RequestCount><FlushEvery>1</FlushEvery><Passes>1</Passes>
          <WriteBufferContent><Pattern>unique</Pattern></WriteBufferContent>
        </Target>
      </Targets>
    </TimeSpan>
  </TimeSpans>
</Profile>
