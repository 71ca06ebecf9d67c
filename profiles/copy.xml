<Profile>
  <Description>
    How fast are files copied from one directory to another? One file of 4 GiB, then 10,000 of 4 to
    64 KiB with eight threads; the sizes are our own choice. The originals are evicted from the page
    cache and each copy is flushed, so this is slower than cp, which returns before its data is
    safe. --variant kernel copies with copy_file_range. Give it two directories. Takes a minute or
    two, on 4.6 GiB in each.
  </Description>
  <Defaults>
    <TimeSpan><MeasureLatency>true</MeasureLatency></TimeSpan>
    <Target>
      <Path>*1</Path><BlockSize>1M</BlockSize><Passes>1</Passes><DropCache>true</DropCache>
      <WriteBufferContent><Pattern>unique</Pattern></WriteBufferContent>
    </Target>
  </Defaults>
  <TimeSpans>
    <TimeSpan Name="large">
      <!-- The one flush may have gigabytes to write. -->
      <IoTimeout>10m</IoTimeout>
      <Targets>
        <Target>
          <FileSets>
            <FileSet Name="large-original" Count="1" Size="4G"/>
            <FileSet Name="large-copy" Count="1" Existing="0" In="*2"/>
          </FileSets>
          <Scenarios>
            <Scenario Name="transfer">
              <Copy Set="large-original" To="large-copy"/><Flush/><Close/>
            </Scenario>
          </Scenarios>
        </Target>
      </Targets>
    </TimeSpan>
    <TimeSpan Name="small">
      <Targets>
        <Target>
          <ThreadsPerFile>8</ThreadsPerFile>
          <FileSets>
            <FileSet Name="small-originals" Count="10000" Size="4K..64K" PerDirectory="100"
                     Order="sequential"/>
            <FileSet Name="small-copies" Count="10000" Existing="0" PerDirectory="100"
                     Order="sequential" In="*2"/>
          </FileSets>
          <Scenarios>
            <Scenario Name="transfer">
              <Copy Set="small-originals" To="small-copies"/><Flush/><Close/>
            </Scenario>
          </Scenarios>
        </Target>
      </Targets>
    </TimeSpan>
  </TimeSpans>
  <Variants>
    <Variant Name="kernel"><Set Key="transfer.Copy.Method">kernel</Set></Variant>
  </Variants>
</Profile>
