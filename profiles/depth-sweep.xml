<Profile>
  <Description>At which queue depth does the disk stop getting faster? 4 KiB random direct reads at depths 1 to 256, three rounds, on a 4 GiB file. Takes about three minutes.</Description>
  <TimeSpans>
    <TimeSpan>
      <Warmup>1</Warmup>
      <Duration>5</Duration>
      <Experiment>
        <Vary Key="RequestCount">1 2 4 8 16 32 64 128 256</Vary>
        <Repeat>3</Repeat>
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
