<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-unseen">
    <comment>Unseen study</comment>
    <glob pattern="*.unseen"/>
  </mime-type>
</mime-info>
