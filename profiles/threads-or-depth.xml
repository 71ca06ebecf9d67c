<Profile>
  <Description>Does it take more threads to keep 64 reads in flight, or is one core enough? Compares 1 to 8 threads at that total and shows which runs were core-bound. 4 KiB random direct reads, five rounds, on a 4 GiB file. Takes about two minutes.</Description>
  <TimeSpans>
    <TimeSpan>
      <Warmup>1</Warmup>
      <Duration>5</Duration>
      <Experiment>
        <Vary Key="ThreadsPerFile:RequestCount">1:64 2:32 4:16 8:8</Vary>
        <Repeat>5</Repeat>
      </Experiment>
      <Targets>
        <Target Name="data">
          <Path>*1</Path>
          <FileSize>4G</FileSize>
          <BlockSize>4K</BlockSize>
          <Random>4K</Random>
          <DisableOSCache>true</DisableOSCache>
        </Target>
      </Targets>
    </TimeSpan>
  </TimeSpans>
</Profile>
