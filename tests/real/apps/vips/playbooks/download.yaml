name: Resize and download
tags: suite
cases:
  - {width: 40, height: 20}
  - {width: 400, height: 200}
playbook:
  steps:
    - name: resize
      actions:
        - {type: wait, condition: "text('role=status') === 'ready'"}
        - {type: type, selector: label=Width, text: "${width}"}
        - {type: upload, selector: label=Picture, path: picture.png}
        - {type: wait, condition: "text('role=status').startsWith('${width} by ${height},')"}
    - name: download
      actions: {type: download, selector: 'role=link[name="Download"]', name: "*.webp", min_size: 50, contains: WEBPVP8}
