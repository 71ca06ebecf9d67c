<Profile>
  <Description>
    Is every drive as good as a known one? Loads all the drives or files that it is given at once,
    with 4 KiB random and then 1 MiB sequential reads. Given --baseline, fails if any one is more
    than 10% slower. Record the baseline on one good drive with --out baseline.xml; that run has
    nothing to compare with, and exits with status 5. It only reads, unless WriteRatio is set.
    Takes 2 minutes.
  </Description>
  <Defaults>
    <TimeSpan><Warmup>2</Warmup><Duration>10</Duration></TimeSpan>
    <Target>
      <Path>*</Path>
      <DisableOSCache>true</DisableOSCache>
      <WriteBufferContent><Pattern>unique</Pattern></WriteBufferContent>
    </Target>
  </Defaults>
  <TimeSpans>
    <TimeSpan Name="random">
      <Experiment><Repeat>5</Repeat><Require Metric="disk.iops" WorseBy="10%"/></Experiment>
      <Targets>
        <Target Name="disk">
          <BlockSize>4K</BlockSize><Random>4K</Random><RequestCount>32</RequestCount>
        </Target>
      </Targets>
    </TimeSpan>
    <TimeSpan Name="sequential">
      <Experiment><Repeat>5</Repeat><Require Metric="disk.mibps" WorseBy="10%"/></Experiment>
      <Targets>
        <Target Name="disk"><BlockSize>1M</BlockSize><RequestCount>8</RequestCount></Target>
      </Targets>
    </TimeSpan>
  </TimeSpans>
</Profile>
