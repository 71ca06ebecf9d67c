<Profile>
  <Description>
    Writes the whole target twice with 128 KiB sequential writes, so that an SSD has no fresh
    blocks left: the preconditioning of the SNIA method, as cloudharmony/block-storage implements
    it, but without the purge that comes first there. Takes twice the size over the write rate:
    about a minute for its 16 GiB file at 500 MiB/s. A device is written in full.
  </Description>
  <TimeSpans>
    <TimeSpan Name="precondition">
      <Targets>
        <Target>
          <Path>*1</Path><FileSize>16G</FileSize>
          <BlockSize>128K</BlockSize><WriteRatio>100</WriteRatio><RequestCount>32</RequestCount>
          <Passes>2</Passes>
          <DisableOSCache>true</DisableOSCache>
          <WriteBufferContent><Pattern>unique</Pattern></WriteBufferContent>
        </Target>
      </Targets>
    </TimeSpan>
  </TimeSpans>
</Profile>
