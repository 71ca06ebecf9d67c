<Profile>
  <Description>
    Iometer's file server: random I/O of 512 bytes to 64 KiB, 80% reads, at its five loads. The
    mix and the depths are those of fio's iometer-file-access-server example. Needs 512-byte
    sectors. Takes 3 minutes, on 4 GiB.
  </Description>
  <TimeSpans>
    <TimeSpan>
      <Warmup>5</Warmup><Duration>30</Duration>
      <Experiment>
        <Vary Key="RequestCount">1 4 8 64 256</Vary>
      </Experiment>
      <Targets>
        <Target>
          <Path>*1</Path><FileSize>4G</FileSize>
          <BlockSizes>
            <Size Weight="10">512</Size><Size Weight="5">1K</Size><Size Weight="5">2K</Size>
            <Size Weight="60">4K</Size><Size Weight="2">8K</Size><Size Weight="4">16K</Size>
            <Size Weight="4">32K</Size><Size Weight="10">64K</Size>
          </BlockSizes>
          <Random>512</Random><WriteRatio>20</WriteRatio>
          <DisableOSCache>true</DisableOSCache>
          <WriteBufferContent><Pattern>unique</Pattern></WriteBufferContent>
        </Target>
      </Targets>
    </TimeSpan>
  </TimeSpans>
</Profile>
