<Profile>
  <Description>
    How many users does a file server carry? Searches for the most, up to 100,000, before browsing
    takes over 0.2 s or a document over 0.5 s one time in twenty, or anything over 2 s one time in a
    hundred. The method is that of Microsoft's File Server Capacity Tool; the mix, the sizes, the
    pause of 10 s and the limits are our own, so the figures are not FSCT's. Give it a directory.
    Takes about ten minutes, on up to 6.5 GiB.
  </Description>
  <TimeSpans>
    <TimeSpan>
      <Warmup>5s</Warmup><Duration>20s</Duration>
      <Experiment>
        <Vary Key="Users" From="200" To="100000"/>
        <Repeat>3</Repeat>
        <Require Metric="save-document.p95" Max="500ms"/>
        <Require Metric="open-document.p95" Max="500ms"/>
        <Require Metric="browse.p95" Max="200ms"/>
        <Require Metric="p99" Max="2s"/>
      </Experiment>
      <Targets>
        <Target Name="home">
          <Path>*1</Path><Users>200</Users><ThinkTime>10s</ThinkTime>
          <!-- A user waits while its thread serves another. 50,000 users whose scenarios take 20 ms
               keep 100 threads busy, so with 512 that is rare. -->
          <ThreadsPerFile>512</ThreadsPerFile>
          <!-- Real users each have a computer, and share no data but through the server. -->
          <DisableOSCache>true</DisableOSCache><BlockSize>256K</BlockSize>
          <WriteBufferContent><Pattern>unique</Pattern></WriteBufferContent>
          <FileSets>
            <!-- Uploads and deletions are equally likely, so the number of files only wanders, by
                 about the square root of their count. Half full leaves room either way. -->
            <FileSet Name="files" Count="16000" Existing="50" PerDirectory="50">
              <Size Weight="60">4K..64K</Size>
              <Size Weight="35">64K..1M</Size>
              <Size Weight="5">1M..4M</Size>
            </FileSet>
            <FileSet Name="documents" Count="5000" Existing="80" PerDirectory="50" Size="16K..512K"/>
          </FileSets>
          <Scenarios>
            <Scenario Name="browse" Weight="30"><List Set="files" Stat="true"/></Scenario>
            <Scenario Name="download" Weight="20"><Stat Set="files"/><Open/><Read/><Close/></Scenario>
            <Scenario Name="upload" Weight="10">
              <Create Set="files"/><Write/><Flush/><Touch/><Close/>
            </Scenario>
            <Scenario Name="discard" Weight="10"><Stat Set="files"/><Delete/></Scenario>
            <!-- The editor first looks for another user's lock file. -->
            <Scenario Name="open-document" Weight="20">
              <Stat Set="documents"/><Stat Missing="true"/><Open/><Read/><Close/>
            </Scenario>
            <!-- It saves to a new file, and renames that over the old one. -->
            <Scenario Name="save-document" Weight="10">
              <Create Set="documents"/><Write/><Flush/><Close/><Rename Over="documents"/>
            </Scenario>
          </Scenarios>
        </Target>
      </Targets>
    </TimeSpan>
  </TimeSpans>
</Profile>
