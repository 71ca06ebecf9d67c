<!-- Every step and attribute of file scenarios, as a seed. -->
<Profile>
  <TimeSpans><TimeSpan>
    <Experiment><Require Metric="save.p99" Max="1s"/><Require Metric="stat.ops" Min="1"/></Experiment>
    <Targets><Target Name="mail">
      <Path>*1</Path><DropCache>true</DropCache>
      <FileSets>
        <FileSet Name="box" Count="1k" Existing="50" PerDirectory="20" Private="true" Order="shuffled">
          <Size Weight="3">4K..64K</Size><Size>1M</Size>
        </FileSet>
        <FileSet Name="index" Count="1" Size="1M" KeepOpen="true" In="*2"/>
        <FileSet Name="own" From="*1/train" Zipf="1.1"/>
      </FileSets>
      <Scenarios>
        <Scenario Name="save" Weight="2">
          <Create Set="box" File="new"/><Write BlockSize="8K"/><Flush Kind="data"/>
          <Write Set="index" At="random" Bytes="4K" Repeat="2"/><Think Ms="1.5"/>
          <Close File="new"/><Rename Over="box"/><FlushDirectory/>
        </Scenario>
        <Scenario Name="import">
          <Open Set="own"/><Read At="end" Bytes="1K..2K"/><Copy To="box" Method="kernel"/>
          <Truncate Bytes="1K"/><Touch/><Rename/><Delete/>
        </Scenario>
        <Scenario Name="browse">
          <List Set="box" Stat="true"/><Stat Missing="true"/><MakeDirectory/><RemoveDirectory/>
        </Scenario>
      </Scenarios>
    </Target></Targets>
  </TimeSpan></TimeSpans>
  <Variants><Variant Name="a"><Set Key="import.Copy.Method">readwrite</Set></Variant></Variants>
</Profile>
