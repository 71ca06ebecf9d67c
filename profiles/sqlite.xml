<Profile>
  <Description>
    How many transactions a second can SQLite commit? The writes and flushes that it was seen to
    issue for one row in a table with an index, with synchronous=FULL: in WAL mode, and then with a
    rollback journal. Its reads, locks and WAL checkpoints are left out. Give it a directory. Takes
    70 seconds, on 70 MiB.
  </Description>
  <Defaults>
    <TimeSpan>
      <Warmup>5s</Warmup><Duration>30s</Duration><MeasureLatency>true</MeasureLatency>
    </TimeSpan>
    <Target>
      <Path>*1</Path>
      <WriteBufferContent><Pattern>unique</Pattern></WriteBufferContent>
    </Target>
  </Defaults>
  <TimeSpans>
    <TimeSpan Name="wal">
      <Targets>
        <Target>
          <!-- SQLite goes back to the start of its log after 1,000 frames, and so does this. -->
          <FileSets><FileSet Name="log" Count="1" Size="4120000" KeepOpen="true"/></FileSets>
          <Scenarios>
            <!-- Two frames, each a header and a page. -->
            <Scenario Name="transaction">
              <Write Set="log" Bytes="24"/><Write Bytes="4K"/>
              <Write Bytes="24"/><Write Bytes="4K"/>
              <Flush Kind="data"/>
            </Scenario>
          </Scenarios>
        </Target>
      </Targets>
    </TimeSpan>
    <TimeSpan Name="rollback">
      <Targets>
        <Target>
          <!-- The size of the database is our own. SQLite keeps both files in one directory. -->
          <FileSets>
            <FileSet Name="journal" Count="1" Existing="0"/>
            <FileSet Name="database" Count="1" Size="64M" KeepOpen="true"/>
          </FileSets>
          <Scenarios>
            <Scenario Name="transaction">
              <!-- A header, and three old pages, each between its number and its checksum. -->
              <Create Set="journal" File="undo"/><Write Bytes="512"/>
              <Write Bytes="4"/><Write Bytes="4K"/><Write Bytes="4"/>
              <Write Bytes="4"/><Write Bytes="4K"/><Write Bytes="4"/>
              <Write Bytes="4"/><Write Bytes="4K"/><Write Bytes="4"/>
              <Flush Kind="data"/><FlushDirectory Kind="data"/>
              <!-- Only now does the header count the pages. -->
              <Write At="start" Bytes="12"/><Flush Kind="data"/>
              <!-- The first page, and one each of the table and the index. -->
              <Write Set="database" At="start" Bytes="4K"/><Write At="random" Bytes="4K" Repeat="2"/>
              <Flush Kind="data"/>
              <Close File="undo"/><Delete/>
            </Scenario>
          </Scenarios>
        </Target>
      </Targets>
    </TimeSpan>
  </TimeSpans>
</Profile>
