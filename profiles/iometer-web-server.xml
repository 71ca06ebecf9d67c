<Profile>
  <Description>
    Iometer's web server: random reads of 512 bytes to 512 KiB, at five loads. The mix is from a
    third-party Iometer preset. Needs 512-byte sectors. Takes 3 minutes, on 4 GiB.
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
            <Size Weight="22">512</Size><Size Weight="15">1K</Size><Size Weight="8">2K</Size>
            <Size Weight="23">4K</Size><Size Weight="15">8K</Size><Size Weight="2">16K</Size>
            <Size Weight="6">32K</Size><Size Weight="7">64K</Size><Size Weight="1">128K</Size>
            <Size Weight="1">512K</Size>
          </BlockSizes>
          <Random>512</Random>
          <DisableOSCache>true</DisableOSCache>
        </Target>
      </Targets>
    </TimeSpan>
  </TimeSpans>
</Profile>
