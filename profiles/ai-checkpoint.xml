<Profile>
  <Description>
    How long does a checkpoint take? Eight ranks each write 1 GiB, flush it and rename it over their
    last one; then each reads its own back, with the page cache emptied. Each run is one checkpoint,
    and lasts until the slowest rank is done. The sizes are our own choice. Give it a directory.
    Takes two minutes at 500 MiB/s, on 16 GiB.
  </Description>
  <Defaults>
    <TimeSpan>
      <!-- The ranks flush at once, and may have all 8 GiB to write. -->
      <IoTimeout>10m</IoTimeout>
      <Experiment><Repeat>3</Repeat></Experiment>
    </TimeSpan>
    <!-- A thread stands for a rank. For another number, set ThreadsPerFile and each Count to it. -->
    <Target>
      <Path>*1</Path><ThreadsPerFile>8</ThreadsPerFile><BlockSize>4M</BlockSize><Passes>1</Passes>
      <DropCache>true</DropCache>
      <WriteBufferContent><Pattern>unique</Pattern></WriteBufferContent>
    </Target>
  </Defaults>
  <TimeSpans>
    <TimeSpan Name="save">
      <Targets>
        <Target Name="ranks">
          <FileSets>
            <FileSet Name="partial" Count="8" Size="1G" Private="true" Existing="0"/>
            <FileSet Name="latest" Count="8" Size="1G" Private="true"/>
          </FileSets>
          <Scenarios>
            <Scenario Name="store">
              <Create Set="partial"/><Write/><Flush/><Close/><Rename Over="latest"/><FlushDirectory/>
            </Scenario>
          </Scenarios>
        </Target>
      </Targets>
    </TimeSpan>
    <TimeSpan Name="restore">
      <Targets>
        <Target Name="ranks">
          <FileSets><FileSet Name="latest" Count="8" Size="1G" Private="true"/></FileSets>
          <Scenarios><Scenario Name="load"><Open Set="latest"/><Read/><Close/></Scenario></Scenarios>
        </Target>
      </Targets>
    </TimeSpan>
  </TimeSpans>
</Profile>
